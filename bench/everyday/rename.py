import glob, os, re

photos = glob.glob("photos/IMG_*.jpg")
for path in photos:
    os.rename(path, re.sub(r"(\d+)_(\d+)", r"\2_\1", path))
print(sum(not os.path.exists(path) for path in photos))
