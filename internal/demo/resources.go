package demo

import (
	"fmt"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

const (
	recentURI   = "orders://recent"
	handbookURI = "orders://handbook"
	pricesURI   = "orders://prices"
	logoURI     = "orders://logo"

	orderPrefix   = "orders://order/"
	orderTemplate = orderPrefix + "{id}"
	stockPrefix   = "orders://stock/"
	stockTemplate = stockPrefix + "{warehouse}/{sku}"
)

const handbook = "# Order desk handbook\n\n" +
	"An order is **open** until it is paid, and *shipped* once the carrier has it.\n\n" +
	"## Taking an order\n\n" +
	"1. Check the shelves with `check_stock`.\n" +
	"2. Call `create_order`:\n\n" +
	"```json\n{\"customer\": \"Example Books\", \"items\": [{\"sku\": \"A-17\", \"qty\": 2}]}\n```\n\n" +
	"> Rush orders leave the same day.\n\n" +
	"See the [terms of sale](https://example.com/terms) for returns.\n"

func (r *request) listResources() (protocol.JSON, error) {
	return r.page("resources", fill(`[
		{"uri":%s,"name":"recent","title":"Recent orders","mimeType":"application/json","icons":[%s],
			"description":"Every order. **Subscribe**, then place one, to see it change."},
		{"uri":%s,"name":"handbook","title":"Handbook","mimeType":"text/markdown","size":%s,
			"description":"How the desk works.","annotations":{"audience":["user"],"priority":0.8}},
		{"uri":%s,"name":"prices","title":"Price list","mimeType":"text/csv","description":"The products and their prices."},
		{"uri":%s,"name":"logo","title":"Logo","mimeType":"image/png","description":"A binary resource.","icons":[%s]}]`,
		quote(recentURI), svgIcon(), quote(handbookURI), number(len(handbook)), quote(pricesURI), quote(logoURI), pngIcon()).List())
}

func (r *request) listTemplates() (protocol.JSON, error) {
	return r.page("resourceTemplates", fill(`[
		{"uriTemplate":%s,"name":"order","title":"Order","mimeType":"application/json",
			"description":"One order. The number completes as you type."},
		{"uriTemplate":%s,"name":"stock","title":"Stock","mimeType":"application/json",
			"description":"A product's stock. The products offered depend on the warehouse."}]`,
		quote(orderTemplate), quote(stockTemplate)).List())
}

func (r *request) readResource() (protocol.JSON, error) {
	contents, err := r.contents(r.params.Get("uri").Text())
	if err != nil {
		return nil, err
	}
	return r.cacheable(fill(`{"contents":[%s]}`, contents), 0), nil
}

// embed returns a resource as a content block.
func (r *request) embed(uri string) (protocol.JSON, error) {
	contents, err := r.contents(uri)
	if err != nil {
		return nil, err
	}
	return fill(`{"type":"resource","resource":%s}`, contents), nil
}

func (r *request) contents(uri string) (protocol.JSON, error) {
	text := func(mimeType, text string) (protocol.JSON, error) {
		return fill(`{"uri":%s,"mimeType":%s,"text":%s}`, quote(uri), quote(mimeType), quote(text)), nil
	}
	switch uri {
	case recentURI:
		return text("application/json", string(ordersJSON(r.server.shop.all())))
	case handbookURI:
		return text("text/markdown", handbook)
	case pricesURI:
		return text("text/csv", priceList())
	case logoURI:
		return fill(`{"uri":%s,"mimeType":"image/png","blob":%s}`, quote(uri), encoded(barChart(48, 48, []int{2, 3, 5}))), nil
	}
	if rest, ok := strings.CutPrefix(uri, orderPrefix); ok {
		id, _ := strconv.Atoi(rest) // no order has the number 0
		if found, err := r.server.shop.find(id); err == nil {
			return text("application/json", string(found.json()))
		}
	}
	if rest, ok := strings.CutPrefix(uri, stockPrefix); ok {
		warehouse, sku, _ := strings.Cut(rest, "/")
		if stock, err := stockOf(warehouse, sku); err == nil {
			return text("application/json", string(stock))
		}
	}
	missing := &protocol.Error{Code: protocol.CodeResourceNotFound, Message: "Resource not found", Data: fill(`{"uri":%s}`, quote(uri))}
	if r.revision.Modern() {
		missing.Code = protocol.CodeInvalidParams
	}
	return nil, missing
}

func priceList() string {
	var list strings.Builder
	list.WriteString("sku,name,price\n")
	for _, p := range products() {
		fmt.Fprintf(&list, "%s,%q,%s\n", p.sku, p.name, money(p.cents))
	}
	return list.String()
}
