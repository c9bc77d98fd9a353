package protocol

import (
	"net/http"
	"slices"
)

// Every call over HTTP logs a request and a response, and the fold reads both.
// Encoding them by reflection would make a recorded call on loopback about 15% slower.

func (e HTTPRequest) encode() JSON {
	out := append(make(JSON, 0, 384+len(e.URL)+len(e.Body)), `{"type":"http-request"`...)
	out = appendQuoted(append(out, `,"method":`...), e.Method)
	out = appendQuoted(append(out, `,"url":`...), e.URL)
	return append(appendText(appendHeader(out, e.Header), `,"body":`, e.Body), '}')
}

func (e HTTPResponse) encode() JSON {
	out := append(make(JSON, 0, 256+len(e.Body)), `{"type":"http-response"`...)
	if e.Status != 0 {
		out = append(append(out, `,"status":`...), Int(int64(e.Status))...)
	}
	out = appendText(appendHeader(out, e.Header), `,"body":`, e.Body)
	return append(appendText(out, `,"error":`, e.Error), '}')
}

func appendText(out JSON, member, text string) JSON {
	if text == "" {
		return out
	}
	return appendQuoted(append(out, member...), text)
}

func appendHeader(out JSON, header http.Header) JSON {
	if len(header) == 0 {
		return out
	}
	names := make([]string, 0, 16)
	for name := range header {
		names = append(names, name)
	}
	slices.Sort(names)
	out = append(out, `,"headers":{`...)
	for _, name := range names {
		out = append(appendQuoted(out, name), ':', '[')
		for i, value := range header[name] {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendQuoted(out, value)
		}
		out = append(out, ']', ',')
	}
	out[len(out)-1] = '}'
	return out
}

func decodeHTTPRequest(data []byte) (Event, error) {
	var e HTTPRequest
	for name, value := range JSON(data).RawMembers() {
		switch string(name.TextBytes()) {
		case "method":
			e.Method = value.Text()
		case "url":
			e.URL = value.Text()
		case "headers":
			e.Header = decodeHeader(value)
		case "body":
			e.Body = value.Text()
		}
	}
	return e, nil
}

func decodeHTTPResponse(data []byte) (Event, error) {
	var e HTTPResponse
	for name, value := range JSON(data).RawMembers() {
		switch string(name.TextBytes()) {
		case "status":
			status, _ := value.Int()
			e.Status = int(status)
		case "headers":
			e.Header = decodeHeader(value)
		case "body":
			e.Body = value.Text()
		case "error":
			e.Error = value.Text()
		}
	}
	return e, nil
}

func decodeHeader(object JSON) http.Header {
	header, values := http.Header{}, make([]string, 0, 8)
	for name, list := range object.RawMembers() {
		first := len(values)
		for _, value := range list.Items() {
			values = append(values, value.Text())
		}
		header[name.Text()] = slices.Clip(values[first:])
	}
	return header
}
