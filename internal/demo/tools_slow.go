package demo

import (
	"fmt"
	"time"

	"mcploupe/protocol"
)

// steps is how many times a slow tool reports progress.
const steps = 10

func secondsInput(usual int) string {
	return fmt.Sprintf(`{"type":"object","properties":{
		"seconds":{"type":"number","minimum":0,"maximum":300,"default":%d,"description":"How long it takes"}}}`, usual)
}

func duration(args protocol.JSON) time.Duration {
	seconds, _ := args.Get("seconds").Float()
	return time.Duration(seconds * float64(time.Second))
}

func slowTools() []tool {
	return []tool{{
		name: "sync_inventory", title: "Sync inventory", annotations: `{"destructiveHint":false,"idempotentHint":true}`,
		description: "Counts the shelves slowly. It reports progress, logs at several levels, writes to stderr and can be cancelled.",
		input:       secondsInput(5), run: syncInventory,
	}, {
		name: "export_orders", title: "Export orders", annotations: readOnly, taskSupport: taskOptional, icons: []protocol.JSON{svgIcon()},
		description: "Exports every order. It runs as a **task** where the client can, and completes unless you cancel it.",
		input:       secondsInput(8),
		run: func(r *request, args protocol.JSON) (protocol.JSON, error) {
			if err := r.work(args, "Writing part", 1, steps); err != nil {
				return nil, err
			}
			orders := r.server.shop.all()
			return blocks(textBlock(fmt.Sprintf("Exported %d orders.", len(orders))), textBlock(string(ordersJSON(orders)))), nil
		},
	}, {
		name: "reconcile_payments", title: "Reconcile payments", annotations: openWorld, taskSupport: taskRequired, since: protocol.Rev20251125,
		description: "A **task** that always fails, because the bank stops answering.",
		input:       secondsInput(4),
		run: func(r *request, args protocol.JSON) (protocol.JSON, error) {
			if err := r.work(args, "Matching statement", 1, steps-1); err != nil {
				return nil, err
			}
			return nil, &protocol.Error{Code: protocol.CodeInternal, Message: "The bank stopped answering"}
		},
	}, {
		name: "restock", title: "Restock", annotations: additive, taskSupport: taskRequired, since: protocol.Rev20251125,
		description: "A **task** that stops halfway to ask how much ink to order.",
		input:       secondsInput(4), run: restock,
	}}
}

// work passes the time of some of a slow tool's steps, and reports each.
func (r *request) work(args protocol.JSON, doing string, first, last int) error {
	for step := first; step <= last; step++ {
		if err := r.wait(duration(args) / steps); err != nil {
			r.server.stderr.Printf("%s stopped at step %d of %d", r.params.Get("name").Text(), step, steps)
			return err
		}
		r.progress(step, steps, fmt.Sprintf("%s %d of %d", doing, step, steps))
	}
	return nil
}

func syncInventory(r *request, args protocol.JSON) (protocol.JSON, error) {
	r.server.stderr.Print("connected to the warehouse database")
	r.log(protocol.LevelDebug, fill(`{"query":"select sku, count from shelves","warehouses":%s}`, protocol.Strings(warehouses()...)))
	r.log(protocol.LevelInfo, quote("Inventory sync started"))
	if err := r.work(args, "Counting aisle", 1, steps/2); err != nil {
		return nil, err
	}
	r.log(protocol.LevelWarning, quote("B-02 is running low in the north warehouse"))
	r.log(protocol.LevelError, protocol.JSON(`{"error":"out of stock","sku":"B-11","warehouse":"south"}`))
	if err := r.work(args, "Counting aisle", steps/2+1, steps); err != nil {
		return nil, err
	}
	r.log(protocol.LevelNotice, quote("Inventory sync finished"))
	return say("Inventory is in sync: %d products counted.", len(products()))
}

func restock(r *request, args protocol.JSON) (protocol.JSON, error) {
	if err := r.work(args, "Checking supplier", 1, steps/2); err != nil {
		return nil, err
	}
	answer, err := fillIn(r.ask, form("quantity", "The south warehouse is out of ink. How many bottles should we order?",
		`{"type":"object","properties":{"bottles":{"type":"integer","title":"Bottles","minimum":1,"default":50}},"required":["bottles"]}`))
	if err != nil {
		return nil, err
	}
	if err := r.work(args, "Checking supplier", steps/2+1, steps); err != nil {
		return nil, err
	}
	return say("Ordered %s bottles of ink.", answer.Get("bottles"))
}
