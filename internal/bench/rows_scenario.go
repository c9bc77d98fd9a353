package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"mcploupe/internal/e2e/peers"
)

const scenarioSteps = 1000

// repeatedCall is one call that is made as many times as a scenario has steps. Each time covers starting and ending the server.
type repeatedCall struct {
	*bench
	command         []string
	tool, arguments string
}

// inScenario times the whole of mcploupe test on steps that each have one expectation.
func (r repeatedCall) inScenario(expectation string) func() (sample, error) {
	path := filepath.Join(r.dir, "steps.yaml")
	step := fmt.Sprintf("  - call: %s\n    args: %s\n    expect:\n      %s\n", r.tool, r.arguments, expectation)
	test := r.printing(fmt.Sprint(scenarioSteps, " steps passed"), append([]string{r.binary, "test", path, "--protocol", "2025-11-25", "--"}, r.command...)...)
	return func() (sample, error) {
		if err := os.WriteFile(path, []byte("steps:\n"+strings.Repeat(step, scenarioSteps)), 0o600); err != nil {
			return sample{}, err
		}
		return test()
	}
}

func (r repeatedCall) byBareClient() (sample, error) {
	const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":` +
		`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bare","version":"1"}}}` + "\n"
	return timed(func() error {
		c, err := r.startCaller(r.command...)
		if err != nil {
			return err
		}
		c.tool, c.arguments = r.tool, func(int) string { return r.arguments }
		_, askErr := io.WriteString(c.in, initialize)
		_, readErr := c.out.ReadSlice('\n')
		_, tellErr := io.WriteString(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
		for err = errors.Join(askErr, readErr, tellErr); c.calls < scenarioSteps && err == nil; {
			_, err = c.call()
		}
		return errors.Join(err, c.end())
	})
}

func (r repeatedCall) byMcptools(mcptools string) (sample, error) {
	call := r.printing("LASTLINE", append([]string{mcptools, "call", r.tool, "--params", r.arguments}, r.command...)...)
	return timed(func() (err error) {
		for i := 0; i < scenarioSteps && err == nil; i++ {
			_, err = call()
		}
		return err
	})
}

func longScenario(b *bench) ([]figure, error) {
	const allowed, bounded = 3.0, `.content[0].text | contains("LASTLINE"): true`
	free := repeatedCall{b, []string{b.server}, "tool_0000", `{"word":"hi"}`}
	sdk := repeatedCall{b, []string{peers.Node(), filepath.Join(peers.Dir(), "servers/sdk-server.js")}, "echo", `{"message":"LASTLINE"}`}
	onFree, err := inTurns(7*b.runs, free.byBareClient, free.inScenario(bounded), free.inScenario(`.content | map(.type): [text]`))
	if err != nil {
		return nil, err
	}
	onSDK, err := inTurns(b.runs, sdk.byBareClient, sdk.inScenario(bounded))
	if err != nil {
		return nil, err
	}
	ours, bare := milliseconds(onFree[1].took), milliseconds(onFree[0].took)
	figures := []figure{
		{"A scenario of 1,000 steps", ours, "bare client", bare, 1 / allowed},
		{"  with queries that need jq's own process", milliseconds(onFree[2].took), "bare client", bare, 1 / allowed},
		{"  on the TypeScript SDK's server", milliseconds(onSDK[1].took), "bare client", milliseconds(onSDK[0].took), 1 / allowed},
	}
	mcptools, found := onPath("mcptools")
	if !found {
		return figures, nil
	}
	theirs, err := free.byMcptools(mcptools)
	return append(figures, figure{"  beside 1,000 calls", ours, "mcptools", milliseconds(theirs.took), 20}), err
}
