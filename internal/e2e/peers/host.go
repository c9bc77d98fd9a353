package peers

import "testing"

// TypeScriptHost returns the command of servers/sdk-host.js, which drives server-everything with the official client.
func TypeScriptHost(t testing.TB, steps string, target ...string) []string {
	return append([]string{Node(), installed(t, "servers/sdk-host.js"), steps}, target...)
}
