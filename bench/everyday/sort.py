import sys

sys.stdout.write("".join(sorted(set(open("addresses.txt")))))
