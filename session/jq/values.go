package jq

import (
	"bytes"
	"encoding/json" //nolint:depguard // gojq takes exact numbers only as json.Number.
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/itchyny/gojq"

	"mcploupe/protocol"
)

// values converts to and from the untyped values that gojq works on. Those
// lose the order of members, so an object that comes back whole is given its own bytes again.
type values struct {
	data    []byte
	written map[unsafe.Pointer][]byte
	out     []byte
	maxOut  int64
}

func newValues(maxOut int64) *values {
	return &values{maxOut: maxOut, written: map[unsafe.Pointer][]byte{}}
}

func (v *values) readInput(data []byte) (any, error) {
	v.data = data
	return v.read(jsontext.NewDecoder(bytes.NewBuffer(v.data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
}

func (v *values) read(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		items := []any{}
		for decoder.PeekKind() != ']' {
			item, err := v.read(decoder)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err = decoder.ReadToken()
		return items, err
	case '{':
		return v.readObject(decoder)
	default:
		return nil, nil
	}
}

func (v *values) readObject(decoder *jsontext.Decoder) (any, error) {
	start, members := decoder.InputOffset()-1, map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		if token.Kind() == '}' {
			v.written[reflect.ValueOf(members).UnsafePointer()] = v.data[start:decoder.InputOffset()]
			return members, nil
		}
		name := token.String()
		if members[name], err = v.read(decoder); err != nil {
			return nil, err
		}
	}
}

// writeAll returns a query's one result, or an array of them if there are more or fewer.
func (v *values) writeAll(iterator gojq.Iter) (output []byte, results int, err error) {
	v.out = []byte{'['}
	for ; ; results++ {
		value, more := iterator.Next()
		failure, failed := value.(error)
		if halt, ok := errors.AsType[*gojq.HaltError](failure); !more || ok && halt.Value() == nil {
			break
		}
		if failed {
			return nil, 0, failure
		}
		if results > 0 {
			v.out = append(v.out, ',')
		}
		if err := v.write(value, 1); err != nil {
			return nil, 0, err
		}
	}
	if results == 1 {
		return v.out[1:], 1, nil
	}
	return append(v.out, ']'), results, nil
}

func (v *values) write(value any, depth int) error {
	if depth > protocol.MaxDepth {
		return fmt.Errorf("stopped: the output is nested more than %d deep", protocol.MaxDepth)
	}
	var err error
	switch value := value.(type) {
	case []any:
		v.out = append(v.out, '[')
		for i := 0; i < len(value) && err == nil; i++ {
			err = v.write(value[i], depth+1)
			v.out = append(v.out, ',')
		}
		v.out = append(bytes.TrimSuffix(v.out, []byte(",")), ']')
	case map[string]any:
		if original, ok := v.written[reflect.ValueOf(value).UnsafePointer()]; ok {
			v.out = append(v.out, original...)
			break
		}
		v.out = append(v.out, '{')
		for _, name := range slices.Sorted(maps.Keys(value)) {
			v.out = append(append(v.out, protocol.String(name)...), ':')
			if err := v.write(value[name], depth+1); err != nil {
				return err
			}
			v.out = append(v.out, ',')
		}
		v.out = append(bytes.TrimSuffix(v.out, []byte(",")), '}')
	default:
		var scalar []byte
		scalar, err = gojq.Marshal(value)
		v.out = append(v.out, scalar...)
	}
	if err == nil && int64(len(v.out)) > v.maxOut {
		return fmt.Errorf("stopped: the output is over %d MiB", v.maxOut>>20)
	}
	return err
}
