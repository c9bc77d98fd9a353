package schema

import (
	"errors"
	"math"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcploupe/protocol"
)

var errFormat = errors.New("the value does not have the format")

func textFormat(name string, fits func(text string) bool) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(value any) error {
		if text, isText := value.(string); isText && !fits(text) {
			return errFormat
		}
		return nil
	}}
}

func integerFormat(name string, least, most float64) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(value any) error {
		if number, isNumber := encode(value).Float(); isNumber && (number != math.Trunc(number) || number < least || number > most) {
			return errFormat
		}
		return nil
	}}
}

// addFormats adds the formats that the library lacks or reads loosely, and that the TypeScript SDK asserts.
func addFormats(compiler *jsonschema.Compiler) {
	standard := func(judge func([]byte) (Flaw, string)) func(string) bool {
		return func(text string) bool {
			flaw, _ := judge([]byte(text))
			return flaw < Loose
		}
	}
	compiler.RegisterFormat(textFormat("uri", func(text string) bool {
		_, rest, _ := strings.Cut(text, ":")
		return rest != "" && standard(URIFlaw)(text)
	}))
	compiler.RegisterFormat(textFormat("uri-template", standard(TemplateFlaw)))
	compiler.RegisterFormat(textFormat("byte", func(text string) bool {
		binary, err := protocol.ParseBinary(protocol.String(text))
		return err == nil && binary.Flaw == protocol.NoFlaw
	}))
	compiler.RegisterFormat(integerFormat("int32", math.MinInt32, math.MaxInt32))
	compiler.RegisterFormat(integerFormat("int64", math.MinInt64, math.MaxInt64))
}

// formatChecks holds what FormatCheck has found for each format that is known.
var formatChecks sync.Map

// FormatCheck returns the test of a "format", or nil if the format is not known. Only a string or a number can fail one.
func FormatCheck(name string) func(value protocol.JSON) bool {
	if name == "" {
		return nil
	}
	if known, found := formatChecks.Load(name); found {
		return known.(func(protocol.JSON) bool)
	}
	compiler := newCompiler()
	compiled, err := compileDocument(compiler, map[string]any{"format": name})
	if err != nil || compiled.Format == nil {
		return nil
	}
	check := func(value protocol.JSON) bool {
		isNumber := value.Kind() == protocol.NumberKind
		return !value.IsString() && (!isNumber || unwieldy(value)) || compiled.Format.Validate(decode(value, 0)) == nil
	}
	formatChecks.Store(name, check)
	return check
}
