package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxShellText bounds the nesting that the shell's recursive parser can meet.
const maxShellText = 64 << 10

// shell expands text as Crush does, with Crush's own library, but runs nothing.
func (e *expander) shell(text string) string {
	if !strings.ContainsAny(text, "$`\\") {
		return text
	}
	if len(text) > maxShellText {
		e.err = errors.New("a value with variables is longer than 64 KiB")
		return text
	}
	// The errors of the parser may quote the text, which may be a secret.
	word, err := syntax.NewParser().Document(strings.NewReader(text))
	if err != nil {
		e.err = errors.New("a value has a $ or ` that a shell cannot read: close its bracket, or put a backslash before it")
		return text
	}
	if word == nil { // nothing but an escaped line end
		return ""
	}
	syntax.Walk(word, e.checkShellPart)
	if e.err != nil {
		return text
	}
	expanded, err := expand.Document(e.shellConfig(text), word)
	e.err = cmp.Or(e.err, err)
	return expanded
}

// checkShellPart warns of unset variables, and refuses the forms that can make a text grow without bound.
func (e *expander) checkShellPart(part syntax.Node) bool {
	switch part := part.(type) {
	case *syntax.CmdSubst:
		return plainCall(part) != nil
	case *syntax.ParamExp:
		if part.Repl != nil || part.Exp != nil && part.Exp.Op == syntax.OtherParamOps {
			e.err = errors.New("${V/OLD/NEW} and ${V@...} are not supported")
		} else if part.Exp == nil && part.Param != nil {
			e.variable(part.Param.Value, "")
		}
	}
	return true
}

func (e *expander) shellConfig(text string) *expand.Config {
	return &expand.Config{Env: expand.ListEnviron(os.Environ()...), CmdSubst: func(out io.Writer, command *syntax.CmdSubst) error {
		_, err := io.WriteString(out, e.commandOutput(text, command))
		return err
	}}
}

// commandOutput stands in for $(...). It works out a plain echo or cat, and asks the user what any other command prints.
func (e *expander) commandOutput(text string, command *syntax.CmdSubst) string {
	if call := plainCall(command); call != nil {
		words, err := expand.Fields(e.shellConfig(text), call.Args[1:]...)
		switch program := call.Args[0].Lit(); {
		case err != nil || len(words) > 0 && strings.HasPrefix(words[0], "-"):
		case program == "echo":
			return strings.Join(words, " ")
		case program == "cat" && len(words) == 1:
			return e.file(words[0], e.source.root)
		}
	}
	written := text[command.Pos().Offset():min(int(command.End().Offset()), len(text))]
	if !slices.Contains(e.commands, written) {
		e.commands = append(e.commands, written)
	}
	id := fmt.Sprintf("command-%d", slices.Index(e.commands, written)+1)
	return e.answer(Question{ID: id, Prompt: "Output of " + written, Secret: true})
}

// plainCall returns the call of echo or cat that is all there is to a substitution, or nil.
func plainCall(command *syntax.CmdSubst) *syntax.CallExpr {
	if len(command.Stmts) != 1 || len(command.Stmts[0].Redirs) > 0 {
		return nil
	}
	call, ok := command.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || len(call.Args) == 0 || call.Args[0].Lit() != "echo" && call.Args[0].Lit() != "cat" {
		return nil
	}
	return call
}
