package demo

import (
	"fmt"
	"slices"
	"sync"

	"mcploupe/protocol"
)

type product struct {
	sku, name string
	cents     int
	stock     map[string]int // by warehouse
}

func products() []product {
	return []product{
		{"A-17", "Dotted notebook", 850, map[string]int{"north": 120, "south": 35}},
		{"A-23", "Desk planner", 1400, map[string]int{"north": 18}},
		{"B-02", "Fountain pen", 3200, map[string]int{"north": 7, "harbour": 44}},
		{"B-11", "Ink, midnight blue", 650, map[string]int{"south": 0, "harbour": 210}},
		{"C-40", "Brass loupe", 2400, map[string]int{"south": 12}},
	}
}

func warehouses() []string { return []string{"north", "south", "harbour"} }

func findProduct(sku string) (product, error) {
	for _, p := range products() {
		if p.sku == sku {
			return p, nil
		}
	}
	return product{}, toolFailure(fmt.Sprintf("There is no product %q. Read orders://prices for the range.", sku))
}

type item struct {
	sku string
	qty int
}

type order struct {
	id       int
	customer string
	status   string
	items    []item
}

func (o order) cents() int {
	total := 0
	for _, line := range o.items {
		p, _ := findProduct(line.sku) // checked when the order was placed
		total += p.cents * line.qty
	}
	return total
}

func money(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func (o order) uri() string { return fmt.Sprint(orderPrefix, o.id) }

const orderSchema = `{"type":"object","properties":{
	"id":{"type":"integer"},
	"customer":{"type":"string"},
	"status":{"type":"string","enum":["open","paid","shipped","cancelled"]},
	"items":{"type":"array","items":{"type":"object",
		"properties":{"sku":{"type":"string"},"qty":{"type":"integer"}},"required":["sku","qty"]}},
	"total":{"type":"number"}},
	"required":["id","customer","status","items","total"]}`

func (o order) json() protocol.JSON {
	var items []protocol.JSON
	for _, line := range o.items {
		items = append(items, fill(`{"sku":%s,"qty":%s}`, quote(line.sku), number(line.qty)))
	}
	return fill(`{"id":%s,"customer":%s,"status":%s,"items":%s,"total":%s}`,
		number(o.id), quote(o.customer), quote(o.status), protocol.Array(items...), protocol.JSON(money(o.cents())))
}

func ordersJSON(orders []order) protocol.JSON {
	var list []protocol.JSON
	for _, o := range orders {
		list = append(list, o.json())
	}
	return protocol.Array(list...)
}

// shop holds the orders and settings that tools change.
type shop struct {
	mu      sync.Mutex
	orders  []order
	nextID  int
	manager bool
}

func newShop() *shop {
	return &shop{nextID: 1042, orders: []order{
		{1038, "Example Books", "shipped", []item{{"A-17", 12}, {"B-11", 4}}},
		{1039, "Sample Café", "cancelled", []item{{"A-23", 1}}},
		{1040, "Acme Drafting", "paid", []item{{"B-02", 2}, {"C-40", 1}}},
		{1041, "Demo Studio", "open", []item{{"C-40", 3}}},
	}}
}

func (s *shop) all() []order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.orders)
}

func (s *shop) find(id int) (order, error) {
	for _, o := range s.all() {
		if o.id == id {
			return o, nil
		}
	}
	return order{}, toolFailure(fmt.Sprintf("There is no order %d. Call list_orders to see them all.", id))
}

func (s *shop) place(customer string, items []item) order {
	s.mu.Lock()
	defer s.mu.Unlock()
	placed := order{s.nextID, customer, "open", items}
	s.nextID++
	s.orders = append(s.orders, placed)
	return placed
}

func (s *shop) setStatus(id int, status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.orders {
		if s.orders[i].id == id {
			s.orders[i].status = status
		}
	}
}

// purge removes the cancelled orders and returns their number.
func (s *shop) purge() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.orders)
	s.orders = slices.DeleteFunc(s.orders, func(o order) bool { return o.status == "cancelled" })
	return before - len(s.orders)
}

func (s *shop) managerMode() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.manager
}

func (s *shop) toggleManagerMode() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.manager = !s.manager
	return s.manager
}
