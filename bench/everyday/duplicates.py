import collections, hashlib, os

groups = collections.defaultdict(list)
for directory, _, names in os.walk("tree"):
    for name in names:
        path = os.path.join(directory, name)
        with open(path, "rb") as file:
            groups[hashlib.md5(file.read()).digest()].append(path)
print(*sorted(" ".join(sorted(paths)) for paths in groups.values() if len(paths) > 1), sep="\n")
