package demo

import (
	"errors"
	"fmt"

	"mcploupe/protocol"
)

func deliveryTool() tool {
	return tool{
		name: "book_delivery", title: "Book delivery", annotations: additive, since: protocol.Rev20250618,
		description: "Books a delivery. One way through its questions has a planted bug, which `mcploupe branches` finds.",
		run:         bookDelivery,
	}
}

func bookDelivery(r *request, _ protocol.JSON) (protocol.JSON, error) {
	chosen, err := fillIn(r.ask, form("by", "How should the order travel?",
		`{"type":"object","properties":{"by":{"type":"string","title":"Send by","enum":["post","pickup","courier"]}},"required":["by"]}`))
	if err != nil {
		return nil, err
	}
	if by := chosen.Get("by").Text(); by != "courier" {
		return say("Booked for %s.", by)
	}
	for attempt := 1; ; attempt++ {
		slot, err := fillIn(r.ask, form(fmt.Sprint("slot-", attempt), "When should the courier come?",
			`{"type":"object","properties":{"at":{"type":"string","title":"Time","enum":["noon","evening"]}},"required":["at"]}`))
		// The planted bug: it does not take no for an answer.
		if errors.Is(err, errDeclined) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return say("Booked for a courier, %s.", slot.Get("at").Text())
	}
}
