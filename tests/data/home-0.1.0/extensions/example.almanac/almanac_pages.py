URLS = ["https://www.a.example/tides/?b=2&a=1", "https://straße.example/", "https://c.example/#/moon"]
