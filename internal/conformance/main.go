// Conformance is the client that the official MCP conformance suite drives. It only
// chooses what to ask for: all that goes over the wire is the doing of mcploupe's own engine.
//
// The suite passes the server's URL as the argument, and the scenario in the environment.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/auth"
	"mcploupe/protocol/secrets"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/lint"
)

const scenarioVariable = "MCP_CONFORMANCE_SCENARIO"

func main() {
	given := protocol.JSON(os.Getenv("MCP_CONFORMANCE_CONTEXT"))
	if err := run(context.Background(), os.Args[len(os.Args)-1], os.Getenv(scenarioVariable), given); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, address, scenario string, given protocol.JSON) error {
	authorizer, err := newAuthorizer(address, scenario, given)
	if err != nil {
		return err
	}
	known := secrets.New()
	live := session.New(recordings.Create(recordings.Options{Off: true, Secrets: known}), lint.New())
	defer live.Close()
	c := client.New(live, client.Options{
		Dialer:   transport.HTTP{URL: address, Authorizer: authorizer, Secrets: known},
		Revision: protocol.Revision(os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION")),
		Version:  "conformance",
		Asker:    agreeable{},
	})
	defer c.Close()
	if err := c.Connect(ctx); err != nil {
		return err
	}
	switch scenario {
	case "initialize", "request-metadata", "json-schema-ref-no-deref":
		_, err := c.List(ctx, protocol.Tools)
		return err
	case "http-standard-headers":
		return errors.Join(useAll(ctx, c, protocol.Tools), useAll(ctx, c, protocol.Resources), useAll(ctx, c, protocol.Prompts))
	case "tools_call":
		return do(ctx, c, client.CallTool("add_numbers", protocol.JSON(`{"a":2,"b":3}`)))
	case "http-custom-headers":
		for _, call := range given.Get("toolCalls").Items() {
			err = errors.Join(err, do(ctx, c, client.CallTool(call.Get("name").Text(), call.Get("arguments"))))
		}
		return err
	case "http-invalid-tool-headers":
		// Each tool is tried, so it is the engine that keeps the invalid ones from being called.
		_ = useAll(ctx, c, protocol.Tools)
		return do(ctx, c, client.CallTool("valid_tool", protocol.JSON(`{"region":"north"}`)))
	default:
		return useAll(ctx, c, protocol.Tools)
	}
}

// useAll lists one kind of thing, and calls, reads or gets each.
func useAll(ctx context.Context, c *client.Client, kind protocol.ListKind) error {
	list, err := c.List(ctx, kind)
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		request := client.CallTool(item.Key, protocol.Object())
		switch kind {
		case protocol.Resources:
			request = client.ReadResource(item.Key)
		case protocol.Prompts:
			request = client.GetPrompt(item.Key, nil)
		default:
		}
		err = errors.Join(err, do(ctx, c, request))
	}
	return err
}

func do(ctx context.Context, c *client.Client, request client.Request) error {
	outcome, err := c.Do(ctx, request)
	if failure := outcome.Failure(); failure != nil {
		return failure
	}
	return err
}

func newAuthorizer(address, scenario string, given protocol.JSON) (authorizer *auth.Authorizer, err error) {
	options := auth.Options{
		URL: address, ClientID: given.Get("client_id").Text(), ClientSecret: given.Get("client_secret").Text(),
		Machine: strings.HasPrefix(scenario, "auth/client-credentials"),
	}
	if scenario == "auth/basic-cimd" {
		options.MetadataURL = "https://conformance-test.local/client-metadata.json"
	}
	if pem := given.Get("private_key_pem").Text(); pem != "" {
		if options.Key, err = auth.ParseKey([]byte(pem), ""); err != nil {
			return nil, err
		}
	}
	if authorizer, err = auth.New(options); err == nil {
		authorizer.SetPrompter(browse)
	}
	return authorizer, err
}

// browse stands in for a browser. The suite's pages approve at once, and redirect to our callback.
func browse(visit *auth.Visit) {
	response, err := http.Get(visit.URL)
	if err == nil {
		response.Body.Close()
	}
	if err != nil || response.StatusCode != http.StatusOK {
		visit.Cancel()
	}
}

// agreeable is a user who accepts each form as it stands.
type agreeable struct{}

func (agreeable) Ask(_ context.Context, question *session.Question) (protocol.JSON, error) {
	return answers.Filled(answers.Fill(question, nil)), nil
}

func (agreeable) Refused(*session.Question)                                        {}
func (agreeable) MoreRounds(context.Context, *session.Call, int) bool              { return false }
func (agreeable) Retry(context.Context, []*session.Question, <-chan struct{}) bool { return false }
func (agreeable) Person() bool                                                     { return false }
