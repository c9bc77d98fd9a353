//nolint:staticcheck // sampling and roots are deprecated, and the demo still shows them
package demo

import (
	"context"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcploupe/protocol"
)

func TestTheOfficialGoClient(t *testing.T) {
	for _, revision := range append(protocol.Revisions(), "") {
		t.Run("stdio "+string(revision), func(t *testing.T) {
			serverIn, in := io.Pipe()
			out, serverOut := io.Pipe()
			served := make(chan error)
			go func() { served <- Serve(t.Context(), serverIn, serverOut, io.Discard, Options{revision}) }()
			useWithGoClient(t, &mcp.IOTransport{Reader: out, Writer: in}, revision)
			if err := <-served; err != nil {
				t.Error(err)
			}
		})
		t.Run("HTTP "+string(revision), func(t *testing.T) {
			server := httptest.NewServer(Handler(Options{revision}))
			defer server.Close()
			useWithGoClient(t, &mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: server.Client()}, revision)
		})
	}
}

func useWithGoClient(t *testing.T, transport mcp.Transport, pinned protocol.Revision) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	changed := make(chan bool, 1000)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "test", Content: &mcp.TextContent{Text: "On its way."}}, nil
		},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"sku": "C-40", "remedy": "refund", "company": "Example Ltd"}}, nil
		},
	})
	client.AddRoots(&mcp.Root{URI: "file:///inbox"})
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	revision := protocol.Revision(session.InitializeResult().ProtocolVersion)
	if revision != pinned && (pinned != "" || revision != protocol.Latest) {
		t.Errorf("connected in %s", revision)
	}

	wants := map[string]string{
		"check_stock": `"inStock":35`, "draft_reply": "On its way.", "import_folders": "file:///inbox",
		"return_item": "a refund for the Brass loupe", "register_customer": "Registered", "toggle_manager_mode": "is on",
	}
	args := map[string]any{"check_stock": map[string]string{"sku": "A-17", "warehouse": "south"}}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			t.Fatal(err)
		}
		if want := wants[tool.Name]; want != "" {
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: args[tool.Name]})
			if err != nil || !strings.Contains(result.Content[0].(*mcp.TextContent).Text, want) {
				t.Fatalf("%s gave %+v, %v", tool.Name, result, err)
			}
		}
	}
	select {
	case <-changed:
	case <-ctx.Done():
		t.Error("the change of the tool list was not heard")
	}
}
