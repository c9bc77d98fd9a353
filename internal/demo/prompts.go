package demo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

func (r *request) listPrompts() (protocol.JSON, error) {
	return r.page("prompts", fill(`[
		{"name":"daily_summary","title":"Daily summary","description":"Sums up the day's orders. It takes no arguments."},
		{"name":"apology","title":"Apology","description":"Apologises for a **late** order. Both arguments complete as you type.",
			"icons":[%s],"arguments":[
			{"name":"order","description":"The order's number","required":true},
			{"name":"tone","description":"How it should sound"}]}]`, svgIcon()).List())
}

func (r *request) getPrompt() (protocol.JSON, error) {
	args := r.params.Get("arguments")
	switch name := r.params.Get("name"); name.Text() {
	case "daily_summary":
		return fill(`{"description":"A summary of the day","messages":[%s]}`,
			message("user", textBlock("Sum up these orders in two sentences.\n\n"+orderTable(r.server.shop.all())))), nil
	case "apology":
		id := args.Get("order").Text()
		attached, err := r.embed(orderPrefix + id)
		if err != nil {
			return nil, invalidParams("The argument order must be the number of an order, such as \"1041\"")
		}
		ask := fmt.Sprintf("Write a %s apology for the delay of order %s.", cmp.Or(args.Get("tone").Text(), "friendly"), id)
		return fill(`{"description":"An apology for a late order","messages":[%s,%s,%s]}`,
			message("user", textBlock(ask)), message("user", attached), message("assistant", textBlock("We are sorry that"))), nil
	default:
		return nil, invalidParams("Unknown prompt %s", name)
	}
}

func (r *request) complete() (protocol.JSON, error) {
	const mostValues = 100
	ref := cmp.Or(r.params.Get("ref", "name").Text(), r.params.Get("ref", "uri").Text())
	if !slices.Contains([]string{"daily_summary", "apology", orderTemplate, stockTemplate}, ref) {
		return nil, invalidParams("Unknown prompt or template %q", ref)
	}
	typed := strings.ToLower(r.params.Get("argument", "value").Text())
	values := slices.DeleteFunc(r.candidates(ref, r.params.Get("argument", "name").Text()), func(value string) bool {
		return !strings.HasPrefix(strings.ToLower(value), typed)
	})
	return fill(`{"completion":{"values":%s,"total":%s,"hasMore":%s}}`,
		protocol.Strings(values[:min(len(values), mostValues)]...), number(len(values)), protocol.Bool(len(values) > mostValues)), nil
}

func (r *request) candidates(ref, argument string) []string {
	var values []string
	switch [2]string{ref, argument} {
	case [2]string{"apology", "tone"}:
		return []string{"formal", "friendly", "brief"}
	case [2]string{stockTemplate, "warehouse"}:
		return warehouses()
	case [2]string{"apology", "order"}, [2]string{orderTemplate, "id"}:
		for _, o := range r.server.shop.all() {
			values = append(values, strconv.Itoa(o.id))
		}
	case [2]string{stockTemplate, "sku"}:
		warehouse := r.params.Get("context", "arguments", "warehouse").Text()
		for _, p := range products() {
			if _, kept := p.stock[warehouse]; kept || warehouse == "" {
				values = append(values, p.sku)
			}
		}
	}
	return values
}
