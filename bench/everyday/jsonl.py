import json

encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
for order in map(json.loads, open("orders.jsonl")):
    if order["cents"] >= 1000:
        buyer = order["buyer"]
        print(encode({"city": buyer["city"], "id": order["id"], "label": f"{buyer['name']} ({order['cents']})"}))
