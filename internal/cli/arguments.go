package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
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
	cmd.Flags().StringArrayVar(&g.pairs, "arg", nil, "set one argument as `KEY=VALUE`, typed by the schema; dots lead into objects and arrays, and \\. is a dot in a name")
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
		if err := target.RefusePlaceholders("--arg", []byte(pair)); err != nil {
			return err
		}
		a.secrets.LearnArguments(protocol.Object(protocol.M(key, protocol.String(value))))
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
	if err == nil {
		warnOfArguments(a, inputSchema, values, schema.Unknowns(inputSchema, values), sentAnyway)
	}
	return values, err
}

func (g *arguments) typed(inputSchema protocol.JSON) (protocol.JSON, error) {
	values, err := schema.Arguments(inputSchema, g.base, g.pairs)
	if err != nil {
		return nil, fmt.Errorf("--arg %w", err)
	}
	return values, nil
}

// mostWarnings is how many unknown names, and how many other problems, are spelled out.
const mostWarnings = 5

// What becomes of an argument that the schema lacks.
const sentAnyway, leftOut = "sent anyway", "left out"

// warnOfArguments names the members that a schema lacks, with what becomes of them, and then its other problems.
func warnOfArguments(a *app, inputSchema, values protocol.JSON, unknowns []schema.Unknown, fate string) {
	if !inputSchema.Exists() || a.flags.quiet {
		return
	}
	warned := warnOfUnknown(a, unknowns, fate)
	validator, err := schema.Compile(inputSchema)
	if err != nil {
		a.Warn("the arguments were not checked: %v", err)
		return
	}
	problems := slices.DeleteFunc(validator.Validate(values), func(p schema.Problem) bool { return slices.Contains(warned, p.Path) })
	for _, problem := range problems[:min(len(problems), mostWarnings)] {
		a.Warn("%s (%s)", problem, sentAnyway)
	}
}

// warnOfUnknown returns the paths of which it warned. Where the schema invites other members, only a near miss is worth a warning.
func warnOfUnknown(a *app, unknowns []schema.Unknown, fate string) (warned []string) {
	const mostCompared, mostListed = 100, 8
	for _, unknown := range unknowns[:min(len(unknowns), mostCompared)] {
		keys := func(names ...string) (written []string) {
			for _, name := range names {
				written = append(written, schema.Key(schema.Pointer(unknown.Parent, name)))
			}
			return written
		}
		known := unknown.Known()
		advice := text.DidYouMean(keys(text.NearNames(unknown.Name, known)...))
		if len(warned) == mostWarnings || advice == "" && unknown.Invited {
			continue
		}
		if advice == "" && len(known) > 0 && len(known) <= mostListed {
			advice = "; it has " + strings.Join(keys(known...), ", ")
		}
		a.Warn("%s is not in the schema (%s)%s", keys(unknown.Name)[0], fate, advice)
		warned = append(warned, schema.Pointer(unknown.Parent, unknown.Name))
	}
	return warned
}

// fillTemplate returns the URI that the arguments make of a template. Unless forced, it refuses one with a gap in its path.
func (g *arguments) fillTemplate(a *app, template string, force bool) (string, error) {
	given := g.base != nil || g.pairs != nil
	if _, notTemplate := schema.ExpandTemplate(template, nil); !given && (force || notTemplate != nil) {
		return template, nil
	}
	variables := schema.FromTemplate(template)
	values, err := g.typed(variables)
	if err != nil {
		return "", err
	}
	uri, err := schema.ExpandTemplate(template, values)
	if err != nil {
		return "", err
	}
	unknowns := schema.Unknowns(variables, values)
	if empty := schema.EmptyPathVariables(template, values); len(empty) > 0 && !force {
		warnOfUnknown(a, unknowns, leftOut)
		if !given {
			uri = template
		}
		return "", fmt.Errorf("the template has no value for %s: give --arg %s=VALUE, or --force to read %s", strings.Join(empty, ", "), empty[0], uri)
	}
	warnOfArguments(a, variables, values, unknowns, leftOut)
	return uri, nil
}

// readJSON reads a flag's value: JSON itself, @FILE, or - for stdin. It learns the secrets in it.
func (a *app) readJSON(flag, given string) (protocol.JSON, error) {
	content, place := []byte(given), flag
	var err error
	if file, ok := strings.CutPrefix(given, "@"); given == "-" || given == "@-" {
		place = "stdin"
		content, err = config.DecodeText(place, os.Stdin)
	} else if ok {
		place = file
		content, err = config.ReadText(file)
	}
	if err != nil {
		return nil, err
	}
	value, err := protocol.Check(content)
	if err != nil {
		advice := ""
		if _, notFile := os.Stat(given); notFile == nil && place == flag {
			advice = "; to read that file, write @" + given
		}
		return nil, fmt.Errorf("%s is not valid JSON: %w%s", place, err, advice)
	}
	value = value.Compact()
	a.secrets.LearnArguments(value)
	return value, target.RefusePlaceholders(flag, value)
}
