package jsonview

import (
	"bytes"
	"context"
	"encoding/json" //nolint:depguard // gojq takes exact numbers only as json.Number.
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime/metrics"
	"slices"
	"time"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/itchyny/gojq"

	"mcploupe/protocol"
	"mcploupe/views"
)

// limits bound a query: its time, and the bytes of its memory and output.
type limits struct {
	time           time.Duration
	memory, output int64
}

var queryLimits = limits{time: 10 * time.Second, memory: 512 << 20, output: 64 << 20}

// queryDepth is the deepest output that can be shown.
const queryDepth = 10_000

// runQuery returns a query's one result, or an array of them if there are more or fewer.
// Without loaders, gojq has no access to the environment, files or further input.
func runQuery(ctx context.Context, source string, data []byte, within limits) (output []byte, results int, err error) {
	parsed, err := gojq.Parse(source)
	if err != nil {
		return nil, 0, err
	}
	code, err := gojq.Compile(parsed)
	if err != nil {
		return nil, 0, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	values := jqValues{data: data, maxOut: within.output, written: map[unsafe.Pointer][]byte{}}
	input, err := values.read(ctx, jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
	if err != nil {
		return nil, 0, err
	}
	go police(ctx, stop, within)
	values.out = []byte{'['}
	for iterator := code.RunWithContext(ctx, input); ; results++ {
		value, more := iterator.Next()
		failure, failed := value.(error)
		if halt, ok := errors.AsType[*gojq.HaltError](failure); !more || ok && halt.Value() == nil {
			break
		}
		if failed {
			if ctx.Err() != nil {
				failure = context.Cause(ctx)
			}
			return nil, 0, failure
		}
		if results > 0 {
			values.out = append(values.out, ',')
		}
		if err := values.write(value, 1); err != nil {
			return nil, 0, err
		}
	}
	if results == 1 {
		return values.out[1:], 1, nil
	}
	return append(values.out, ']'), results, nil
}

// police stops a query that takes too much time or memory.
func police(ctx context.Context, stop context.CancelCauseFunc, within limits) {
	heap := func() int64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	// The collector lets garbage grow as large as what is live.
	limit, deadline := 2*heap()+within.memory, time.After(within.time)
	for tick := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-deadline:
			stop(fmt.Errorf("stopped after %v", within.time))
		case <-tick:
			if heap() > limit {
				stop(errors.New("stopped: it needs too much memory"))
			}
		}
	}
}

// jqValues converts to and from the untyped values that gojq works on. Those
// lose the order of members, so an object that comes back whole is given its own bytes again.
type jqValues struct {
	data    []byte
	written map[unsafe.Pointer][]byte
	out     []byte
	maxOut  int64
}

func (v *jqValues) read(ctx context.Context, decoder *jsontext.Decoder) (any, error) {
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
			item, err := v.read(ctx, decoder)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err = decoder.ReadToken()
		return items, errors.Join(err, ctx.Err())
	case '{':
		return v.readObject(ctx, decoder)
	default:
		return nil, nil
	}
}

func (v *jqValues) readObject(ctx context.Context, decoder *jsontext.Decoder) (any, error) {
	start, members := decoder.InputOffset()-1, map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		if token.Kind() == '}' {
			v.written[reflect.ValueOf(members).UnsafePointer()] = v.data[start:decoder.InputOffset()]
			return members, ctx.Err()
		}
		name := token.String()
		if members[name], err = v.read(ctx, decoder); err != nil {
			return nil, err
		}
	}
}

func (v *jqValues) write(value any, depth int) error {
	if int64(len(v.out)) > v.maxOut || depth > queryDepth {
		return fmt.Errorf("stopped: the output is over %s, or nested over %d deep", views.Size(v.maxOut), queryDepth)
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
	return err
}
