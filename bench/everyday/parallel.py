import concurrent.futures, glob, os, subprocess

with concurrent.futures.ThreadPoolExecutor(4) as pool:
    list(pool.map(lambda path: subprocess.run(["gzip", "-kf", path], check=True), glob.glob("tree/**/*.txt", recursive=True)))
packed = glob.glob("tree/**/*.gz", recursive=True)
for path in packed:
    os.remove(path)
print(len(packed))
