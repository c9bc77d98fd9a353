package peers

import "testing"

// OIDC starts servers/oidc-server.js and returns its origin: oidc-provider is at /oidc, and the server that it guards at /mcp.
func OIDC(t testing.TB) string {
	return start(t, func(port string) []string { return []string{Node(), installed(t, "servers/oidc-server.js"), port} })
}
