package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/protocol"
	"mcploupe/protocol/schema"
)

// arguments is the --arg and --args of an operation.
type arguments struct {
	pairs []string
	json  string
	base  protocol.JSON
}

func (g *arguments) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&g.pairs, "arg", nil, "set one argument as `KEY=VALUE`, typed by the schema; dots lead into objects")
	cmd.Flags().StringVar(&g.json, "args", "", "all arguments as a `JSON` object, @FILE, or - for stdin")
	completeFlag(cmd, "arg")
}

// read checks all that can be checked before a server is started.
func (g *arguments) read(a *app, cmd *cobra.Command) (err error) {
	for _, pair := range g.pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return usageError(cmd, "--arg takes KEY=VALUE; for a JSON object, use --args")
		}
		if err := refusePlaceholders("--arg", []byte(pair)); err != nil {
			return err
		}
		a.secrets.LearnSent(protocol.Object(protocol.M(key, protocol.String(value))))
	}
	if !cmd.Flags().Changed("args") {
		return nil
	}
	if g.base, err = a.readJSON("--args", g.json); err == nil && !g.base.IsObject() {
		err = errors.New(`--args must be a JSON object, such as '{"city":"Oslo"}'`)
	}
	return err
}

// build types the arguments by a schema, and warns of where they break it. They are sent regardless.
func (g *arguments) build(a *app, inputSchema protocol.JSON) (protocol.JSON, error) {
	values, err := g.typed(inputSchema)
	if err != nil {
		return nil, fmt.Errorf("--arg %w", err)
	}
	if !inputSchema.Exists() || a.flags.quiet {
		return values, nil
	}
	validator, err := schema.Compile(inputSchema)
	if err != nil {
		a.Warn("the arguments were not checked: %v", err)
		return values, nil
	}
	const mostShown = 5
	problems := validator.Validate(values)
	for _, problem := range problems[:min(len(problems), mostShown)] {
		a.Warn("%s (sent anyway)", problem)
	}
	return values, nil
}

// typed sets each key by its field's type or, where the text is not of that type, as
// it was written. A typo in an object or array stops it, as does a dotted key that does not fit.
func (g *arguments) typed(inputSchema protocol.JSON) (protocol.JSON, error) {
	var keys []string
	pairs := map[string][]string{}
	for _, pair := range g.pairs {
		key, _, _ := strings.Cut(pair, "=")
		if pairs[key] == nil {
			keys = append(keys, key)
		}
		pairs[key] = append(pairs[key], pair)
	}
	values := protocol.Object()
	if g.base != nil {
		values = g.base
	}
	for _, key := range keys {
		next, err := schema.Arguments(inputSchema, values, pairs[key])
		_, notJSON := errors.AsType[*protocol.SyntaxError](err)
		typo := notJSON && slices.ContainsFunc(pairs[key], func(pair string) bool {
			return strings.HasPrefix(pair, key+"={") || strings.HasPrefix(pair, key+"=[")
		})
		if err != nil && !typo && !strings.Contains(key, ".") {
			next, err = schema.Arguments(nil, values, pairs[key])
		}
		if err != nil {
			return nil, err
		}
		values = next
	}
	return values, nil
}

// readJSON reads a flag's value: JSON itself, @FILE, or - for stdin. It learns the secrets in it.
func (a *app) readJSON(flag, given string) (protocol.JSON, error) {
	text, place := []byte(given), flag
	var err error
	if file, ok := strings.CutPrefix(given, "@"); given == "-" || given == "@-" {
		place = "stdin"
		text, err = config.DecodeText(place, os.Stdin)
	} else if ok {
		place = file
		text, err = config.ReadText(file)
	}
	if err != nil {
		return nil, err
	}
	value, err := protocol.Check(text)
	if err != nil {
		advice := ""
		if _, notFile := os.Stat(given); notFile == nil && place == flag {
			advice = "; to read that file, write @" + given
		}
		return nil, fmt.Errorf("%s is not valid JSON: %w%s", place, err, advice)
	}
	value = value.Compact()
	a.secrets.LearnSent(value)
	return value, refusePlaceholders(flag, value)
}
