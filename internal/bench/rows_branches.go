package main

import "time"

// searchBranches times the whole of mcploupe branches, with every start of its server.
func searchBranches(b *bench) ([]figure, error) {
	// Twenty fields of ten options, and the choices that any form has.
	const count = 190
	wide := b.printing("PASS 190 branches", b.binary, "branches", "tool_0000", "--yes", "--protocol", "2026-07-28", "--", b.server, "modern=1", "options=200")
	demo := b.printing("PASS", b.binary, "branches", "return_item", "--yes", "--", b.binary, "demo", "serve")
	took, err := inTurns(b.runs, wide, demo)
	if err != nil {
		return nil, err
	}
	return []figure{
		{"A branch, on a form of 200 options", milliseconds(took[0].took / count), "", milliseconds(2 * time.Millisecond), 1},
		{"Every branch of the demo's return_item", milliseconds(took[1].took), "", milliseconds(time.Second), 1},
	}, nil
}
