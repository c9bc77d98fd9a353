package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"mcploupe/protocol"
)

// writeExploration records calls of which every fourth makes an id, which the next one uses.
func writeExploration(path string, calls int) error {
	s := newLongSession(path, math.MaxInt32)
	s.shakeHands()
	s.listTools()
	for call := 0; call < calls; call += 4 {
		s.textCall(call)
		s.structuredCall()
		s.ask(protocol.CallTool, `"name":"search_orders","arguments":{"save":"search %d"}`, call)
		s.reply(`"content":[{"type":"text","text":"Saved the search as srch_%06x."}]`, call)
		s.ask(protocol.CallTool, `"name":"search_orders","arguments":{"saved":"srch_%06x"}`, call)
		s.reply(`"content":[{"type":"text","text":"Nothing is late."}]`)
	}
	return s.close()
}

// exportScenario holds ten times the calls to twelve times the time.
func exportScenario(b *bench) ([]figure, error) {
	exporting := func(calls int) (func() (sample, error), error) {
		path := filepath.Join(b.dir, fmt.Sprint("explored-", calls))
		return b.printing("", b.binary, "share", path+".jsonl", "--force", "-o", path+".yaml"), writeExploration(path+".jsonl", calls)
	}
	long, longErr := exporting(100_000)
	short, shortErr := exporting(10_000)
	if err := errors.Join(longErr, shortErr); err != nil {
		return nil, err
	}
	middles, err := inTurns(b.runs, long, short)
	if err != nil {
		return nil, err
	}
	return []figure{{"Export 100,000 calls as a scenario", milliseconds(middles[0].took), "10,000 calls", milliseconds(middles[1].took), 1.0 / 12}}, nil
}
