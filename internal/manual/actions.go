package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// unknown stands for text that is known only when the program runs.
const unknown = "…"

// action is a views.Action as its source declares it. One that toggles has several labels.
type action struct{ keys, labels []string }

// arguments holds the texts that names stand for: a helper's parameters in one call, or a function's variables as first set.
type arguments map[string][]string

// helper is a function or closure that may make an action of its parameters.
type helper struct {
	signature *ast.FuncType
	body      *ast.BlockStmt
}

// source is what the declarations of actions in one package can refer to.
// Reading the source finds every action, where running the panes would find only those of the states that were reached.
type source struct {
	constants map[string]string
	functions map[string]helper
}

// readActions returns the actions of a package whose keys are written out, in the order of its files.
func readActions(dir string) (actions []action, err error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	s := source{map[string]string{}, map[string]helper{}}
	var bodies []*ast.BlockStmt
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.ValueSpec:
				for i, value := range node.Values {
					s.constants[node.Names[i].Name] = s.text(value, nil)
				}
			case *ast.FuncDecl:
				if node.Body != nil {
					s.functions[node.Name.Name] = helper{node.Type, node.Body}
					bodies = append(bodies, node.Body)
				}
			}
		}
	}
	for _, body := range bodies {
		actions = append(actions, s.actionsIn(body)...)
	}
	return actions, nil
}

// actionsIn returns the actions of one function, with the labels that it later assigns to them.
func (s source) actionsIn(body *ast.BlockStmt) (actions []action) {
	closures, locals := map[string]helper{}, arguments{}
	variables := map[ast.Expr]string{} // the variable that an expression is assigned to
	held := map[string]int{}           // the index of the action that a variable holds
	for node := range ast.Preorder(body) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for i, value := range node.Rhs {
				variables[value] = lastName(node.Lhs[i])
				if _, literal := value.(*ast.BasicLit); literal && node.Tok == token.DEFINE {
					locals[lastName(node.Lhs[i])] = []string{s.text(value, nil)}
				}
				if closure, ok := value.(*ast.FuncLit); ok {
					closures[lastName(node.Lhs[i])] = helper{closure.Type, closure.Body}
				}
				if field, ok := node.Lhs[i].(*ast.SelectorExpr); ok && field.Sel.Name == "Label" {
					at, known := held[lastName(field.X)]
					if label := s.text(value, nil); known && !strings.Contains(label, unknown) {
						actions[at].labels = append(actions[at].labels, label)
					}
				}
			}
		case ast.Expr:
			found := s.declared(node, locals)
			if call, ok := node.(*ast.CallExpr); ok && found.keys == nil {
				found = s.madeBy(call, closures, locals)
			}
			if len(found.keys) > 0 && !strings.Contains(strings.Join(found.keys, ""), unknown) {
				if name := variables[node]; name != "" {
					held[name] = len(actions)
				}
				actions = append(actions, found)
			}
		}
	}
	return actions
}

// declared reads a literal of an action, or a call of views.Motion.
func (s source) declared(node ast.Node, args arguments) (found action) {
	switch node := node.(type) {
	case *ast.CallExpr:
		if lastName(node.Fun) == "Motion" && len(node.Args) > 2 {
			return action{s.texts(node.Args[2:], args), []string{s.text(node.Args[0], args)}}
		}
	case *ast.CompositeLit:
		for _, element := range node.Elts {
			pair, keyed := element.(*ast.KeyValueExpr)
			if !keyed {
				continue
			}
			if call, ok := pair.Value.(*ast.CallExpr); ok && lastName(pair.Key) == "Keys" {
				found.keys = s.texts(call.Args, args)
			}
			if lastName(pair.Key) == "Label" {
				found.labels = []string{s.text(pair.Value, args)}
			}
		}
	}
	return found
}

// madeBy reads a call of a helper that takes its action's keys as parameters.
func (s source) madeBy(call *ast.CallExpr, closures map[string]helper, locals arguments) action {
	called, known := closures[lastName(call.Fun)]
	if !known {
		called, known = s.functions[lastName(call.Fun)]
	}
	if !known {
		return action{}
	}
	args, rest := arguments{}, call.Args
	for _, parameters := range called.signature.Params.List {
		for _, name := range parameters.Names {
			count := min(1, len(rest))
			if _, variadic := parameters.Type.(*ast.Ellipsis); variadic {
				count = len(rest)
			}
			args[name.Name], rest = s.texts(rest[:count], locals), rest[count:]
		}
	}
	for node := range ast.Preorder(called.body) {
		if found := s.declared(node, args); !slices.Equal(found.keys, s.declared(node, nil).keys) {
			return found
		}
	}
	return action{}
}

func (s source) texts(expressions []ast.Expr, args arguments) (texts []string) {
	for _, expression := range expressions {
		if name, ok := expression.(*ast.Ident); ok && args[name.Name] != nil {
			texts = append(texts, args[name.Name]...)
		} else {
			texts = append(texts, s.text(expression, args))
		}
	}
	return texts
}

// text evaluates literals, constants, arguments and their concatenations.
func (s source) text(expression ast.Expr, args arguments) string {
	switch expression := expression.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(expression.Value); err == nil {
			return text
		}
	case *ast.BinaryExpr:
		return s.text(expression.X, args) + s.text(expression.Y, args)
	case *ast.Ident:
		if given := args[expression.Name]; len(given) == 1 {
			return given[0]
		}
		if text, ok := s.constants[expression.Name]; ok {
			return text
		}
	}
	return unknown
}

// lastName returns b of a.b or of b.
func lastName(expression ast.Expr) string {
	switch expression := expression.(type) {
	case *ast.Ident:
		return expression.Name
	case *ast.SelectorExpr:
		return expression.Sel.Name
	}
	return ""
}
