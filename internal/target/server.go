package target

import (
	"os"

	"mcploupe/internal/config"
)

// Server is a server as the user chose it, before any flag is applied.
type Server struct {
	config.Endpoint
	// Name is the unambiguous name of a configured server, and empty for any other.
	Name string
	// Label is the name that the user knows the server by. If it is empty, the server's own name is used.
	Label string
	// Demo marks the built-in server, whose path changes with every build.
	Demo bool
}

// Typed returns the server at a command or URL that no config file names.
func Typed(endpoint config.Endpoint) Server { return Server{Endpoint: endpoint} }

// Configured returns the server of a config entry, given the answers to its questions.
func Configured(entry config.Server, answers map[string]string) (Server, error) {
	endpoint, err := entry.Resolve(answers)
	return Server{Endpoint: endpoint, Name: entry.FullName(), Label: entry.Name}, err
}

// Demo returns the built-in server. It is this program again, as a child, so that it can crash and restart like any other.
func Demo() (Server, error) {
	self, err := os.Executable()
	return Server{Endpoint: config.CommandEndpoint(self, "demo", "serve"), Label: "demo", Demo: true}, err
}
