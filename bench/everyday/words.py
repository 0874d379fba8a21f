import collections, re

counts = collections.Counter(re.findall("[a-z]+", open("book.txt").read().lower()))
for word, count in sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:20]:
    print(count, word)
