import os

for top in sorted(os.listdir("tree")):
    walk = os.walk(f"tree/{top}")
    print(top, sum(os.path.getsize(os.path.join(directory, name)) for directory, _, names in walk for name in names))
