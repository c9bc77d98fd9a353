package inspector

import (
	"errors"
	"strings"

	"mcploupe/internal/config"
	"mcploupe/views/input"
)

// parseTyped reads a URL, or a command with any KEY=VALUE before it, as typed on the screen.
func parseTyped(line string) (config.Endpoint, error) {
	words, err := config.SplitCommand(line)
	switch {
	case len(words) == 1 && config.IsURL(words[0]):
		return config.URLEndpoint(words[0]), nil
	case config.IsURL(line):
		return config.URLEndpoint(line), nil
	case err != nil:
		return config.Endpoint{}, err
	case len(words) > 0 && words[0] == "--":
		words = words[1:]
	}
	if len(words) == 0 {
		return config.Endpoint{}, errors.New("the command is missing")
	}
	endpoint := config.CommandEndpoint(words...)
	for len(endpoint.Command) > 1 && strings.Contains(endpoint.Command[0], "=") {
		endpoint.Env, endpoint.Command = append(endpoint.Env, endpoint.Command[0]), endpoint.Command[1:]
	}
	return endpoint, expandHomes(endpoint.Command)
}

// expandHomes replaces a leading ~ in each word, in place.
func expandHomes(words []string) (err error) {
	for i, word := range words {
		if words[i], err = input.ExpandHome(word); err != nil {
			return err
		}
	}
	return nil
}
