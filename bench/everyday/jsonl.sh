jq -c 'select(.cents >= 1000) | {city: .buyer.city, id, label: "\(.buyer.name) (\(.cents))"}' orders.jsonl
