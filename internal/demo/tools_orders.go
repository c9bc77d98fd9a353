package demo

import (
	"fmt"
	"slices"
	"strings"

	"mcploupe/protocol"
)

const orderIDInput = `{"type":"object","properties":{
	"id":{"type":"integer","description":"The order's number, such as 1041"}},"required":["id"]}`

const createOrderInput = `{"type":"object","properties":{
	"customer":{"type":"string","minLength":1,"description":"Who the order is for"},
	"items":{"type":"array","minItems":1,"description":"What to send","items":{"$ref":"#/$defs/item"}},
	"priority":{"type":"string","enum":["low","normal","rush"],"default":"normal"},
	"express":{"type":"boolean","description":"Send by courier"},
	"ship_to":{"$ref":"#/$defs/address"},
	"payment":{"description":"How the customer pays","oneOf":[
		{"title":"Invoice","type":"object","properties":{
			"method":{"const":"invoice"},
			"days":{"type":"integer","minimum":0,"maximum":90,"default":30,"description":"Days until it is due"}},
			"required":["method"]},
		{"title":"Voucher","type":"object","properties":{
			"method":{"const":"voucher"},
			"code":{"type":"string","pattern":"^[A-Z0-9]{6}$","description":"Six capitals or digits"}},
			"required":["method","code"]}]},
	"deliver_on":{"type":["string","null"],"format":"date","description":"A date, or null for as soon as possible"},
	"extras":{"type":"array","uniqueItems":true,"items":{"type":"string","enum":["gift wrap","catalogue","samples"]}},
	"labels":{"type":"object","additionalProperties":{"type":"string"},"description":"Your own keys and values"},
	"note":{"type":"string","maxLength":2000,"description":"Printed on the packing slip"}},
	"required":["customer","items"],"additionalProperties":false,
	"$defs":{
		"item":{"type":"object","properties":{
			"sku":{"type":"string","pattern":"^[A-Z]-[0-9]{2}$","description":"Such as A-17"},
			"qty":{"type":"integer","minimum":1,"maximum":999,"default":1}},
			"required":["sku"]},
		"address":{"type":"object","properties":{
			"street":{"type":"string"},
			"city":{"type":"string"},
			"country":{"type":"string","oneOf":[
				{"const":"DE","title":"Germany"},{"const":"JP","title":"Japan"},{"const":"US","title":"United States"}]}},
			"required":["street","city"]}}}`

func orderTools() []tool {
	return []tool{{
		name: "list_orders", title: "List orders", annotations: readOnly, icons: []protocol.JSON{pngIcon()},
		description: "Lists every order as a **Markdown** table.",
		run: func(r *request, _ protocol.JSON) (protocol.JSON, error) {
			return say("## Orders\n\n%s", orderTable(r.server.shop.all()))
		},
	}, {
		name: "search_orders", title: "Search orders", annotations: readOnly, icons: []protocol.JSON{hostedIcon("webp")},
		description: "Finds orders by customer, status or product. Try `acme`, `open` or `C-40`.",
		input:       `{"type":"object","properties":{"query":{"type":"string","description":"Text to look for"}},"required":["query"]}`,
		run:         searchOrders,
	}, {
		name: "get_order", title: "Get order", annotations: readOnly, icons: []protocol.JSON{hostedIcon("jpeg")},
		description: "Returns one order as structured content. An unknown number gives a result with `isError`.",
		input:       orderIDInput, output: orderSchema,
		run: func(r *request, args protocol.JSON) (protocol.JSON, error) {
			found, err := r.namedOrder(args)
			return structured(found.json()), err
		},
	}, {
		name: "create_order", title: "Create order", annotations: additive, icons: []protocol.JSON{svgIcon(), hostedIcon("png")},
		description: "Places an order and returns it.\n\n" +
			"- Only `customer` and `items` are needed. The products are in `orders://prices`.\n" +
			"- Subscribers of `orders://recent` hear of it *at once*.",
		input: createOrderInput, output: orderSchema, run: createOrder,
	}, {
		name: "check_stock", title: "Check stock", annotations: readOnly,
		description: "Returns a product's stock as JSON inside a text block. " +
			"Over HTTP in 2026-07-28, `warehouse` also travels as a header.",
		input: `{"type":"object","properties":{
			"sku":{"type":"string","enum":["A-17","A-23","B-02","B-11","C-40"]},
			"warehouse":{"type":"string","description":"north, south or harbour","default":"north","x-mcp-header":"Warehouse"}},
			"required":["sku"]}`,
		run: func(_ *request, args protocol.JSON) (protocol.JSON, error) {
			stock, err := stockOf(args.Get("warehouse").Text(), args.Get("sku").Text())
			return blocks(textBlock(string(stock))), err
		},
	}, {
		name: "sales_chart", title: "Sales chart", annotations: readOnly, icons: []protocol.JSON{pngIcon()},
		description: "Draws the value of the latest orders as a PNG image.",
		run:         salesChart,
	}, {
		name: "order_chime", title: "Order chime", annotations: readOnly, since: protocol.Rev20250326,
		description: "Returns the sound that the desk plays for a new order, as WAV audio.",
		run: func(*request, protocol.JSON) (protocol.JSON, error) {
			return blocks(fill(`{"type":"audio","mimeType":"audio/wav","data":%s}`, encoded(chime()))), nil
		},
	}, {
		name: "order_papers", title: "Order papers", annotations: readOnly,
		description: "Returns links to the resources about an order, and the price list as an embedded resource.",
		input:       orderIDInput, run: orderPapers,
	}}
}

func managerTools() []tool {
	return []tool{{
		name: "toggle_manager_mode", title: "Toggle manager mode", annotations: additive,
		description: "Adds `purge_orders` to the list of tools, or takes it away again.",
		run: func(r *request, _ protocol.JSON) (protocol.JSON, error) {
			on := r.server.shop.toggleManagerMode()
			r.server.announce(protocol.ToolsChanged, nil)
			if on {
				return say("Manager mode is on: purge_orders is available.")
			}
			return say("Manager mode is off.")
		},
	}, {
		name: "purge_orders", title: "Purge orders", annotations: destructive, managerOnly: true,
		description: "Deletes every cancelled order **for good**.",
		run: func(r *request, _ protocol.JSON) (protocol.JSON, error) {
			purged := r.server.shop.purge()
			r.changed(recentURI)
			return say("Cancelled orders purged: %d.", purged)
		},
	}}
}

func (r *request) namedOrder(args protocol.JSON) (order, error) {
	return r.server.shop.find(integer(args.Get("id"), 0))
}

// changed tells the subscribers of some resources to read them again.
func (r *request) changed(uris ...string) {
	for _, uri := range uris {
		r.server.announce(protocol.ResourceUpdated, fill(`{"uri":%s}`, quote(uri)))
	}
}

func orderTable(orders []order) string {
	var table strings.Builder
	table.WriteString("| Order | Customer | Status | Total |\n|---|---|---|--:|\n")
	cell := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, o := range orders {
		fmt.Fprintf(&table, "| %d | %s | %s | %s |\n", o.id, cell.Replace(o.customer), o.status, money(o.cents()))
	}
	return table.String()
}

func searchOrders(r *request, args protocol.JSON) (protocol.JSON, error) {
	query := args.Get("query").Text()
	found := slices.DeleteFunc(r.server.shop.all(), func(o order) bool {
		return !strings.Contains(strings.ToLower(fmt.Sprintln(o.id, o.customer, o.status, o.items)), strings.ToLower(query))
	})
	if len(found) == 0 {
		return say("No order matches %q.", query)
	}
	return say("Orders that match %q:\n\n%s", query, orderTable(found))
}

func createOrder(r *request, args protocol.JSON) (protocol.JSON, error) {
	var items []item
	for _, line := range args.Get("items").Items() {
		p, err := findProduct(line.Get("sku").Text())
		if err != nil {
			return nil, err
		}
		items = append(items, item{p.sku, integer(line.Get("qty"), 1)})
	}
	placed := r.server.shop.place(args.Get("customer").Text(), items)
	r.server.stderr.Printf("placed order %d", placed.id)
	r.log(protocol.LevelInfo, fill(`{"event":"order placed","id":%s,"priority":%s}`, number(placed.id), args.Get("priority")))
	r.changed(recentURI)
	return structured(placed.json(), textBlock(fmt.Sprintf("Order %d placed.", placed.id))), nil
}

func stockOf(warehouse, sku string) (protocol.JSON, error) {
	if !slices.Contains(warehouses(), warehouse) {
		return nil, toolFailure(fmt.Sprintf("There is no warehouse %q.", warehouse))
	}
	p, err := findProduct(sku)
	// The ledger's id is too large for a float64, so a client that rounds it shows.
	return fill(`{"sku":%s,"name":%s,"warehouse":%s,"inStock":%s,"ledger":{"id":9223372036854775807,"audited":true,"hold":null}}`,
		quote(p.sku), quote(p.name), quote(warehouse), number(p.stock[warehouse])), err
}

func salesChart(r *request, _ protocol.JSON) (protocol.JSON, error) {
	orders := r.server.shop.all()
	var totals []int
	for _, o := range orders[max(len(orders)-12, 0):] {
		totals = append(totals, o.cents())
	}
	return blocks(
		textBlock(fmt.Sprintf("The value of the latest %d orders, oldest first.", len(totals))),
		fill(`{"type":"image","mimeType":"image/png","data":%s}`, encoded(barChart(240, 96, totals)))), nil
}

func orderPapers(r *request, args protocol.JSON) (protocol.JSON, error) {
	found, err := r.namedOrder(args)
	if err != nil {
		return nil, err
	}
	link := func(name, uri, mimeType string) protocol.JSON {
		if r.revision < protocol.Rev20250618 {
			return textBlock(name + ": " + uri)
		}
		return fill(`{"type":"resource_link","uri":%s,"name":%s,"mimeType":%s}`, quote(uri), quote(name), quote(mimeType))
	}
	prices, err := r.embed(pricesURI)
	return blocks(link(fmt.Sprint("order-", found.id), found.uri(), "application/json"), link("handbook", handbookURI, "text/markdown"), prices), err
}
