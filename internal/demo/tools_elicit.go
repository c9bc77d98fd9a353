package demo

import (
	"crypto/rand"
	"fmt"
	"time"

	"mcploupe/protocol"
)

func elicitingTools() []tool {
	return []tool{{
		name: "cancel_order", title: "Cancel order", annotations: destructive, since: protocol.Rev20250618,
		description: "Cancels an order, after asking you to confirm in a one-field form.",
		input:       orderIDInput, run: cancelOrder,
	}, {
		name: "register_customer", title: "Register customer", annotations: additive, since: protocol.Rev20250618,
		description: "Asks for a customer's details, in a form with every kind of field that the revision has.",
		run:         registerCustomer,
	}, {
		name: "return_item", title: "Return item", annotations: additive, since: protocol.Rev20250618,
		description: "Arranges a return in two steps: the second form depends on your answer to the first.",
		run:         returnItem,
	}, {
		name: "pay_order", title: "Pay order", annotations: openWorld, since: protocol.Rev20251125,
		description: "Asks you to open a payment page, so that card details never pass through the client.",
		input:       orderIDInput, run: payOrder,
	}, {
		name: "link_carrier", title: "Link carrier", annotations: openWorld, since: protocol.Rev20251125, until: protocol.Rev20251125,
		description: "Fails with error `-32042` and a sign-in page. The pretended sign-in ends after `seconds`; the next call succeeds.",
		input:       secondsInput(3), run: linkCarrier,
	}, {
		name: "request_approval", title: "Request approval", annotations: additive, since: protocol.Rev20251125, until: protocol.Rev20251125,
		description: "Asks you to approve a discount, as a task that **the client** hosts and the server polls.",
		run: func(r *request, _ protocol.JSON) (protocol.JSON, error) {
			approved, err := fillIn(r.askAsTask, form("approval", "Approve a 15% discount for Example Books?",
				`{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve","default":true}},"required":["approve"]}`))
			if err != nil {
				return nil, err
			}
			if !approved.Get("approve").Bool() {
				return say("The discount was turned down.")
			}
			return say("The discount is approved.")
		},
	}}
}

// form is a question with no mode, which means a form in every revision.
func form(key, message, schema string) question {
	return question{key, protocol.Elicit, fill(`{"message":%s,"requestedSchema":%s}`, quote(message), protocol.JSON(schema))}
}

// stopped ends a tool early with an ordinary result: saying no is not a failure.
type stopped string

func (s stopped) Error() string { return string(s) }

const errDeclined = stopped("You declined, so nothing was done.")

// fillIn returns the content of an accepted elicitation. Any other answer stops the tool.
func fillIn(ask func(question) (protocol.JSON, error), q question) (protocol.JSON, error) {
	answer, err := ask(q)
	if err != nil {
		return nil, err
	}
	switch action := answer.Get("action"); action.Text() {
	case "accept":
	case "decline":
		return nil, errDeclined
	case "cancel":
		return nil, stopped("You cancelled, so nothing was done.")
	default:
		return nil, toolFailure(fmt.Sprintf("The answer has the unknown action %s.", action))
	}
	content := protocol.Object().Merge(answer.Get("content"))
	if schema := q.params.Get("requestedSchema"); schema != nil {
		if err := conform(content, schema); err != nil {
			return nil, toolFailure("The answer does not fit the form: " + err.Error())
		}
	}
	return content, nil
}

func cancelOrder(r *request, args protocol.JSON) (protocol.JSON, error) {
	found, err := r.namedOrder(args)
	if err != nil {
		return nil, err
	}
	answer, err := fillIn(r.ask, form("reason", fmt.Sprintf("Cancel order %d for %s?", found.id, found.customer),
		`{"type":"object","properties":{"reason":{"type":"string","title":"Reason","minLength":1}},"required":["reason"]}`))
	if err != nil {
		return nil, err
	}
	r.server.shop.setStatus(found.id, "cancelled")
	r.changed(recentURI, found.uri())
	return say("Order %d is cancelled: %s", found.id, answer.Get("reason").Text())
}

const (
	customerFields = `{
		"company":{"type":"string","title":"Company","description":"As it appears on invoices","minLength":2,"maxLength":60},
		"email":{"type":"string","title":"Email","format":"email"},
		"website":{"type":"string","title":"Website","format":"uri"},
		"founded":{"type":"string","title":"Founded","format":"date"},
		"call_at":{"type":"string","title":"Call at","format":"date-time"},
		"staff":{"type":"integer","title":"Staff","minimum":1,"maximum":100000},
		"discount":{"type":"number","title":"Discount","description":"In percent","minimum":0,"maximum":25},
		"newsletter":{"type":"boolean","title":"Newsletter","default":true},
		"terms":{"type":"string","title":"Terms","enum":["net30","net60","prepaid"],"enumNames":["30 days","60 days","In advance"]},
		"region":{"type":"string","title":"Region","enum":["north","south","harbour"]}}`

	// customerFieldsSince20251125 adds defaults on any field, labelled choices and multiple choices.
	customerFieldsSince20251125 = `{
		"staff":{"type":"integer","title":"Staff","minimum":1,"maximum":100000,"default":10},
		"tier":{"type":"string","title":"Tier","default":"std","oneOf":[
			{"const":"std","title":"Standard"},{"const":"pro","title":"Trade"},{"const":"edu","title":"School"}]},
		"interests":{"type":"array","title":"Interests","maxItems":2,"items":{"type":"string","enum":["paper","pens","optics"]}},
		"channels":{"type":"array","title":"Reach us by","minItems":1,"default":["mail"],"items":{"anyOf":[
			{"const":"mail","title":"Email"},{"const":"tel","title":"Telephone"},{"const":"post","title":"Letter"}]}}}`
)

func registerCustomer(r *request, _ protocol.JSON) (protocol.JSON, error) {
	recent := r.revision >= protocol.Rev20251125
	fields := protocol.JSON(customerFields).Merge(protocol.When(recent, protocol.JSON(customerFieldsSince20251125)))
	q := form("customer", "Who is the new customer?", string(fill(`{"type":"object","properties":%s,"required":["company"]}`, fields)))
	q.params = q.params.With("mode", protocol.When(recent, quote("form")))
	customer, err := fillIn(r.ask, q)
	if err != nil {
		return nil, err
	}
	return blocks(textBlock("Registered "+customer.Get("company").Text()+"."), textBlock(string(customer.Compact()))), nil
}

func returnItem(r *request, _ protocol.JSON) (protocol.JSON, error) {
	chosen, err := fillIn(r.ask, form("product", "Step 1 of 2: which product is coming back?",
		`{"type":"object","properties":{"sku":{"type":"string","title":"Product","enum":["A-17","B-02","C-40"]}},"required":["sku"]}`))
	if err != nil {
		return nil, err
	}
	p, err := findProduct(chosen.Get("sku").Text())
	if err != nil {
		return nil, err
	}
	remedy, err := fillIn(r.ask, form("remedy", fmt.Sprintf("Step 2 of 2: what should we do about the %s?", p.name),
		`{"type":"object","properties":{"remedy":{"type":"string","title":"Remedy","enum":["refund","replacement"]}},"required":["remedy"]}`))
	if err != nil {
		return nil, err
	}
	return say("Return arranged: a %s for the %s.", remedy.Get("remedy").Text(), p.name)
}

// visit asks the user to open a page. Only 2025-11-25 gives such a question an id.
func (r *request) visit(message, url string) question {
	return question{"page", protocol.Elicit, fill(`{"mode":"url","message":%s,"url":%s}`, quote(message), quote(url)).
		With("elicitationId", protocol.When(!r.revision.Modern(), quote(rand.Text())))}
}

func visitEnded(q question) protocol.JSON {
	return fill(`{"elicitationId":%s}`, q.params.Get("elicitationId"))
}

func payOrder(r *request, args protocol.JSON) (protocol.JSON, error) {
	found, err := r.namedOrder(args)
	if err != nil {
		return nil, err
	}
	page := r.visit(fmt.Sprintf("Pay %s for order %d on the payment page.", money(found.cents()), found.id),
		fmt.Sprint("https://example.com/checkout?order=", found.id))
	if _, err := fillIn(r.ask, page); err != nil {
		return nil, err
	}
	if !r.revision.Modern() {
		r.notify(protocol.ElicitationComplete, visitEnded(page))
	}
	r.server.shop.setStatus(found.id, "paid")
	r.changed(recentURI, found.uri())
	return say("Order %d is paid.", found.id)
}

func linkCarrier(r *request, args protocol.JSON) (protocol.JSON, error) {
	page := r.visit("Sign in to the carrier, then try again.", "https://example.com/carrier/sign-in")
	if err := r.require(page.capability()); err != nil {
		return nil, err
	}
	p := r.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.signIn != nil {
		p.signIn.Stop()
		p.signIn = nil
		return say("The carrier account is linked.")
	}
	signIn := time.AfterFunc(time.Hour, func() {
		if p.Context.Err() == nil {
			p.Push(protocol.NewNotification(protocol.ElicitationComplete, visitEnded(page)))
		}
	})
	p.signIn = signIn
	// The clock starts after the error is sent, so that the notice never overtakes it.
	r.afterReply = func() { signIn.Reset(duration(args)) }
	return nil, &protocol.Error{
		Code:    protocol.CodeURLElicitation,
		Message: "Sign in to the carrier first",
		Data:    fill(`{"elicitations":[%s]}`, page.params),
	}
}
