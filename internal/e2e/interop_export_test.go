//go:build interop

package e2e

import (
	"testing"

	"mcploupe/internal/e2e/peers"
)

func TestInteropExportPassesOnAFreshServerAndCatchesARegression(t *testing.T) {
	t.Parallel()
	const exploring = `
- {call: create_order, args: {qty: 3}, capture: {made: '.content[0].text | split(" ")[2][:-1]'}}
- {call: list_shelves, capture: {shelf: '.content[0].text | fromjson | map(select(.name == "south"))[0].id'}}
- {call: ship, args: {order: "{{made}}", shelfId: "{{shelf}}"}, answers: [{content: {express: true}}]}
- {call: get_order, args: {id: "{{made}}"}}
- restart: true
- {call: get_order, args: {id: "{{made}}"}, fails: true}
`
	for _, revision := range []string{"2026-07-28", "2025-11-25"} {
		u := newUser(t)
		u.Test(target(peers.Shop(t)), exploring, "--protocol", revision, "--record", "explored.jsonl").Exits(0)
		u.Run("share", "explored.jsonl", "-o", "shop.yaml").Exits(0).Says("5 steps")
		u.Run(on(target(peers.Shop(t)), "test", "shop.yaml")...).Exits(0).Prints(revision)
		u.Run(on(target(peers.Shop(t, "regressed")), "test", "shop.yaml")...).Exits(1).Prints(".structuredContent.total: 37.5")
	}
}
