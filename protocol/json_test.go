package protocol

import (
	"bytes"
	oracle "encoding/json"
	"errors"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var awkwardTexts = []string{
	`{"a":1,"b":[true,false,null],"c":{"d":"e"}}`, " {\r\n\t\"a\" : [ 1 , 2 ] } ", `[]`, `{}`, `[[],{},[[]]]`, `""`, `-0`, `1e400`, `1.0`,
	`9223372036854775807`, `9007199254740993.0`, `1.00000000000000000001`, `{"a":1,"a":2}`, `{"\u0061":"\\","\"":"]}"}`, `"\ud800"`, "\"\xff\"", `"0123456789abcde\"x"`,
	`["0123456789abcdef\\\\",1]`, `{"a":`, `[1,]`, `"open`, `{"a" 1}`, `1 2`, "\uFEFF{}", "",
	`{"jsonrpc":"2.0","id":1,"method":"ping"}`, `ready{"jsonrpc":"2.0","id":"a","result":{}}`, `[{"jsonrpc":"2.0","method":"x"},3]`,
}

func decoded(t *testing.T, text []byte) (value any) {
	t.Helper()
	decoder := oracle.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return value
}

// walked builds with our readers what encoding/json builds.
func walked(t *testing.T, j JSON) any {
	switch j.Kind() {
	case ObjectKind:
		object := map[string]any{}
		for name, value := range j.Members() {
			name = string([]rune(name))
			if _, again := object[name]; !again && utf8.Valid(j) && !bytes.Equal(j.Get(name), value) {
				t.Fatalf("Get(%q) of %q is %q", name, j, j.Get(name))
			}
			object[name] = walked(t, value)
		}
		return object
	case ArrayKind:
		array := []any{}
		for _, item := range j.Items() {
			array = append(array, walked(t, item))
		}
		return array
	case StringKind:
		if !j.Is(j.Text()) && utf8.Valid(j) || j.Is(j.Text()+"x") {
			t.Fatalf("Is disagrees with Text on %q", j)
		}
		return string([]rune(j.Text()))
	case NumberKind:
		if n, whole := j.Int(); whole && len(j) < 40 && !bytes.ContainsAny(j, "eE") {
			if exact, _ := new(big.Rat).SetString(string(j)); exact.Cmp(big.NewRat(n, 1)) != 0 {
				t.Fatalf("%s is read as %d", j, n)
			}
		}
		return oracle.Number(j)
	case NullKind:
		return nil
	}
	return j.Bool()
}

func FuzzJSONAgreesWithTheStandardLibrary(f *testing.F) {
	for _, text := range awkwardTexts {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		value, err := Check(text)
		if oracle.Valid(text) != (err == nil) {
			t.Fatalf("%q: Check says %v", text, err)
		}
		if syntax, broken := errors.AsType[*SyntaxError](err); broken {
			if syntax.Offset > len(text) || syntax.Line < 1 || syntax.Column < 1 {
				t.Fatalf("%q: %+v", text, syntax)
			}
			// The readers must come to an end on anything.
			for _, item := range JSON(text).Merge(text).With("a", nil).Get("b").List() {
				item.Display()
			}
			JSON(text).Texts()
			return
		}
		if len(text) > 2000 {
			return // indenting grows with the square of the depth
		}
		want := decoded(t, text)
		for how, got := range map[string]any{"read": walked(t, value), "compact": decoded(t, value.Compact()), "indented": decoded(t, value.Indent())} {
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%q %s is %#v, want %#v", text, how, got, want)
			}
		}
		if !bytes.Equal(value.Indent().Compact(), value.Compact()) {
			t.Fatalf("indenting %q respells it", text)
		}
		if got := decoded(t, String(string(text))); got != string([]rune(string(text))) {
			t.Fatalf("String(%q) reads back as %q", text, got)
		}
	})
}

func TestCheckSaysWhereTextStopsBeingJSON(t *testing.T) {
	for text, want := range map[string]string{
		"":             "line 1, column 1: the JSON ends too early",
		"{\"a\":\n [1": "line 2, column 4: the JSON ends too early",
		`{"名前":x}`:     "line 1, column 7: invalid character 'x'",
		"{} {}":        "line 1, column 4: unexpected text after the value",
		strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001): "line 1, column 10001: exceeded max depth",
	} {
		if _, err := Check([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func TestIntTakesOnlyExactWholeNumbers(t *testing.T) {
	for text, want := range map[string]int64{
		"9223372036854775807": 1<<63 - 1, "-9223372036854775808": -1 << 63, "1.0": 1, "12e2": 1200, "-0.0": 0, "150e-1": 15,
		"9007199254740993.0": 1<<53 + 1, "0e99999999999": 0, "0.05e2": 5,
	} {
		if got, whole := JSON(text).Int(); !whole || got != want {
			t.Errorf("%s is %d, %v", text, got, whole)
		}
	}
	for _, text := range []string{"1.5", "9223372036854775808", "1e19", "1e400", "1e-400", "1.00000000000000000001", `"1"`, "null", ""} {
		if got, whole := JSON(text).Int(); whole {
			t.Errorf("%s is taken for %d", text, got)
		}
	}
}

func TestEditsKeepOrderAndSpelling(t *testing.T) {
	object := JSON(`{"z":1.0,"a":"\u00e9","m":9223372036854775807}`)
	for want, got := range map[string]JSON{
		`{"z":1.0,"a":2,"m":9223372036854775807}`:                 object.With("a", Int(2)),
		`{"z":1.0,"m":9223372036854775807}`:                       object.With("a", nil),
		`{"z":null,"a":"\u00e9","m":9223372036854775807,"b":[1]}`: object.Merge(JSON(`{"b":[1],"z":null}`)),
		`{"a":true}`:          JSON(`[1]`).With("a", Bool(true)),
		`{"a":3}`:             JSON(`{"a":1,"a":2}`).With("a", Int(3)),
		`{"kept":["<\"\n>"]}`: Object(M("gone", OptionalString("")), M("kept", Strings("<\"\n>")), M("not", When(false, Null()))),
		`[null]`:              Array(nil, Null(), nil),
		`not JSON`:            JSON(`not JSON`).Compact(),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestReadersTolerateAnotherType(t *testing.T) {
	value := JSON(`{"one":"a","many":["a",1,"b"],"none":null,"Name":1}`)
	if got := slices.Concat(value.Get("one").Texts(), value.Get("many").Texts(), value.Get("none").Texts()); !slices.Equal(got, []string{"a", "a", "b"}) {
		t.Errorf("the texts are %q", got)
	}
	if value.Get("name") != nil || value.Get("one", "deeper") != nil || value.Get("none").Exists() || value.Get("none") == nil {
		t.Error("absent, null and another letter case are confused")
	}
}

func TestPathStepsAreWhatJqReads(t *testing.T) {
	for name, want := range map[string]string{"id": ".id", "_a1": "._a1", "1a": `["1a"]`, "a-b": `["a-b"]`, "": `[""]`, "é": `["é"]`} {
		if got := String(name).PathStep(); got != want {
			t.Errorf("%q gives %s", name, got)
		}
	}
}
