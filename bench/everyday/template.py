import csv, sys

letter = open("letter.txt").read()
for customer in csv.DictReader(open("customers.csv")):
    named = letter.replace("@NAME@", customer["name"])
    sys.stdout.write(named.replace("@CITY@", customer["city"]).replace("@ID@", customer["id"]))
