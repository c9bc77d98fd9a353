//go:build interop

package e2e

import (
	"testing"

	"mcploupe/internal/e2e/peers"
)

func TestInteropReplayCarriesIDsAndShrinkKeepsTheCallsThatMakeThem(t *testing.T) {
	t.Parallel()
	// The server does not check the shelf, and trips over one that it lacks.
	const exploring = `
- {call: create_order, args: {qty: 3}, capture: {made: '.content[0].text | split(" ")[2][:-1]'}}
- {call: list_shelves, capture: {shelf: '.content[0].text | fromjson | map(select(.name == "south"))[0].id'}}
- {call: ship, args: {order: "{{made}}", shelfId: "{{shelf}}"}, answers: [{content: {express: true}}]}
- {call: ship, args: {order: "{{made}}", shelfId: 0}, answers: [{content: {express: true}}], fails: true}
`
	u := newUser(t)
	u.Test(target(peers.Shop(t)), exploring, "--record", "explored.jsonl").Exits(0)
	u.Run(on(target(peers.Shop(t)), "replay", "explored.jsonl", "--yes")...).Exits(0).Prints("(carried): ord_")
	u.Run(on(target(peers.Shop(t)), "shrink", "explored.jsonl", "--yes", "-o", "small.jsonl")...).Exits(0).Prints("to 2 calls")
	u.Run(on(target(peers.Shop(t)), "replay", "small.jsonl", "--yes")...).Exits(0).Prints("tools/call ship")
}
