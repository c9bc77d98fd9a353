package target

import (
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/config"
)

func TestACommandIsLabelledByWhatItRuns(t *testing.T) {
	project := filepath.Join(t.TempDir(), "weather")
	for line, want := range map[string]string{
		"./bin/shop --stdio": "shop",
		"node orders.mjs":    "orders",
		"npx -y @modelcontextprotocol/server-everything@2.1": "server-everything",
		"/usr/bin/python3.12 -u tools/odd_server.py plain":   "odd_server",
		"python3 -m shop_mcp":                                "shop_mcp",
		"uvx mcp-server-git==1.2":                            "mcp-server-git",
		"uv --directory /srv run python shop.py":             "shop",
		"docker run -i --rm -e KEY ghcr.io/acme/shop:1.0":    "shop",
		"env A=1 node dist/index.js":                         "weather",
		"python server.py":                                   "weather",
		"go run .":                                           "weather",
		"npx --token abc123 shop":                            "shop",
		"sh -c exit":                                         "sh",
		"deno run https://user:pw@example.com/x":             "deno",
	} {
		endpoint := config.CommandEndpoint(strings.Fields(line)...)
		endpoint.Dir = project
		if got := Label(endpoint); got != want {
			t.Errorf("%s is labelled %q, not %q", line, got, want)
		}
	}
}
