package schema

import (
	"bytes"
	"encoding/json" //nolint:depguard // Only for Number, the one type in which the validator takes exact numbers.
	"maps"
	"slices"

	"mcploupe/protocol"
)

// Past these limits exact arithmetic and error paths grow too costly, so validation is abandoned.
const maxDepth, maxNumberLength, maxExponentDigits = 256, 4096, 4

// decode turns valid JSON into the tree that the validator reads. Numbers keep their digits.
func decode(value protocol.JSON, depth int) any {
	if depth > maxDepth {
		panic(abandoned("it is nested more than 256 deep"))
	}
	switch value.Kind() {
	case protocol.ObjectKind:
		object := map[string]any{}
		for name, member := range value.Members() {
			object[name] = decode(member, depth+1)
		}
		return object
	case protocol.ArrayKind:
		array := []any{}
		for _, item := range value.Items() {
			array = append(array, decode(item, depth+1))
		}
		return array
	case protocol.StringKind:
		return value.Text()
	case protocol.NumberKind:
		if unwieldy(value) {
			panic(abandoned("the number " + shorten(string(value)) + " is too large"))
		}
		return json.Number(value)
	case protocol.TrueKind, protocol.FalseKind:
		return value.Bool()
	}
	return nil
}

func unwieldy(number protocol.JSON) bool {
	exponent := bytes.IndexAny(number, "eE")
	return len(number) > maxNumberLength ||
		exponent >= 0 && len(bytes.TrimLeft(number[exponent+1:], "+-0")) > maxExponentDigits
}

// encode is the reverse of decode, for quoting a part of a schema in a message.
func encode(value any) protocol.JSON {
	switch value := value.(type) {
	case map[string]any:
		var members []protocol.Member
		for _, name := range slices.Sorted(maps.Keys(value)) {
			members = append(members, protocol.M(name, encode(value[name])))
		}
		return protocol.Object(members...)
	case []any:
		var items []protocol.JSON
		for _, item := range value {
			items = append(items, encode(item))
		}
		return protocol.Array(items...)
	case string:
		return protocol.String(value)
	case json.Number:
		return protocol.JSON(value)
	case bool:
		return protocol.Bool(value)
	}
	return protocol.Null()
}
