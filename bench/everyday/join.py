import csv, sys

names = {customer["id"]: customer["name"] for customer in csv.DictReader(open("customers.csv"))}
writer = csv.writer(sys.stdout, lineterminator="\n")
writer.writerow(["cents", "id", "name"])
writer.writerows([order["cents"], order["id"], names[order["customer"]]] for order in csv.DictReader(open("orders.csv")))
