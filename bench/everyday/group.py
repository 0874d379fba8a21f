import collections, csv

totals = collections.Counter()
for order in csv.DictReader(open("orders.csv")):
    totals[order["city"]] += int(order["cents"])
for city in sorted(totals):
    print(city, totals[city])
