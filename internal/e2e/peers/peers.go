// Package peers gives tests the MCP servers that we did not write, which `make interop` installs.
package peers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"
)

// Dir returns the install folder: $MCPLOUPE_PEERS, or else .tools/peers in the repository.
func Dir() string {
	if dir := os.Getenv("MCPLOUPE_PEERS"); dir != "" {
		return dir
	}
	_, source, _, _ := runtime.Caller(0)
	return filepath.Join(source, "../../../../.tools/peers")
}

// Node returns the Node in the install folder if there is one, or else the one on PATH.
func Node() string {
	if node, err := exec.LookPath(filepath.Join(Dir(), "node/bin/node")); err == nil {
		return node
	}
	return "node"
}

func installed(t testing.TB, path string) string {
	t.Helper()
	path = filepath.Join(Dir(), path)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run `make interop`", err)
	}
	return path
}

func npm(t testing.TB, program string, args ...string) []string {
	t.Helper()
	return append([]string{Node(), installed(t, "servers/node_modules/.bin/"+program)}, args...)
}

// Everything returns the command of server-everything on stdio, which speaks the revisions up to 2025-11-25.
// Never call its gzip-file-as-resource, which fetches from the internet.
func Everything(t testing.TB) []string { return npm(t, "mcp-server-everything", "stdio") }

// Filesystem returns the command of server-filesystem, confined to the folders.
func Filesystem(t testing.TB, folders ...string) []string {
	return npm(t, "mcp-server-filesystem", folders...)
}

// Memory returns the command of server-memory, with a store that is new for this test.
func Memory(t testing.TB) []string {
	return append([]string{"env", "MEMORY_FILE_PATH=" + filepath.Join(t.TempDir(), "memory.jsonl")}, npm(t, "mcp-server-memory")...)
}

// Conformance returns the command of the official conformance suite, which needs Node 24.
func Conformance(t testing.TB) []string { return npm(t, "conformance") }

// GoSDK returns the command of go-sdk's everything-server on stdio, which speaks both eras.
func GoSDK(t testing.TB) []string { return []string{installed(t, "bin/everything-server")} }

// Shop returns the command of servers/shop-server.js, which keeps orders and gives them new ids in each run.
func Shop(t testing.TB, args ...string) []string {
	return append([]string{Node(), installed(t, "servers/shop-server.js")}, args...)
}

// TypeScript returns the command of servers/sdk-server.js on stdio, which speaks both eras.
func TypeScript(t testing.TB) []string {
	return []string{Node(), installed(t, "servers/sdk-server.js")}
}

// CarefulTypeScript returns the command of servers/careful-server.js, whose flows are right on every branch.
func CarefulTypeScript(t testing.TB) []string {
	return []string{Node(), installed(t, "servers/careful-server.js")}
}

// CarefulPython is CarefulTypeScript on the Python SDK, which speaks only the older era.
func CarefulPython(t testing.TB) []string {
	return []string{installed(t, "python/env/bin/python"), "-I", "-Wignore", installed(t, "python/careful-server.py")}
}

// EverythingHTTP starts server-everything on Streamable HTTP and returns its URL.
func EverythingHTTP(t testing.TB) string { return startEverything(t, "streamableHttp") + "/mcp" }

// EverythingSSE starts server-everything on HTTP+SSE and returns its URL.
func EverythingSSE(t testing.TB) string { return startEverything(t, "sse") + "/sse" }

func startEverything(t testing.TB, transport string) string {
	t.Helper()
	return start(t, func(port string) []string {
		return append([]string{"env", "PORT=" + port, "NODE_OPTIONS=--import=" + installed(t, "servers/loopback.js")},
			npm(t, "mcp-server-everything", transport)...)
	})
}

// GoSDKHTTP starts go-sdk's everything-server and returns its URL.
// It speaks 2026-07-28 only when stateless, and has sessions only when not.
func GoSDKHTTP(t testing.TB, stateless bool) string {
	return start(t, func(port string) []string {
		return append(GoSDK(t), "-http", "127.0.0.1:"+port, "-stateless="+strconv.FormatBool(stateless))
	}) + "/mcp"
}

// TypeScriptHTTP starts servers/sdk-server.js on Streamable HTTP, in both eras, and returns its URL.
func TypeScriptHTTP(t testing.TB) string {
	return start(t, func(port string) []string { return append(TypeScript(t), port) }) + "/mcp"
}

// start runs a server on a free loopback port until the test ends, and returns its origin.
func start(t testing.TB, command func(port string) []string) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	free.Close()

	args := command(port)
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		close(exited)
	}()
	t.Cleanup(func() { <-exited })
	for deadline := time.After(time.Minute); ; {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return "http://" + address
		}
		select {
		case <-exited:
			t.Fatalf("%q ended: %v", args, cmd.ProcessState)
		case <-deadline:
			t.Fatalf("%q never listened", args)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
