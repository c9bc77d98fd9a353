package target

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mcploupe/internal/config"
	"mcploupe/protocol/transport"
)

// apply returns an endpoint with the flags laid over it.
func (f Flags) apply(endpoint config.Endpoint) (_ config.Endpoint, err error) {
	endpoint = endpoint.Clone()
	if endpoint.Transport == config.Stdio {
		err = f.applyToProcess(&endpoint)
	} else {
		err = f.applyToRemote(&endpoint)
	}
	if err != nil {
		return endpoint, err
	}
	if f.Protocol != "" {
		if endpoint.Protocol, err = config.ParseRevision(f.Protocol); err != nil {
			return endpoint, fmt.Errorf("--protocol: %w", err)
		}
	}
	endpoint.Roots = append(endpoint.Roots, f.Roots...)
	return endpoint, nil
}

// CheckForCommand refuses the flags that only a URL can use.
func (f Flags) CheckForCommand() error {
	if len(f.Headers) > 0 || f.CA+f.Cert+f.Key != "" || f.Insecure {
		return errors.New("-H, --ca, --cert, --key and --insecure are for a URL; give a command its credentials with -e KEY=VALUE")
	}
	if f.Transport != "" && f.Transport != "auto" && f.Transport != "stdio" {
		return fmt.Errorf("--transport %s does not fit a command, which speaks stdio", f.Transport)
	}
	return nil
}

func (f Flags) applyToProcess(endpoint *config.Endpoint) error {
	if err := f.CheckForCommand(); err != nil {
		return err
	}
	endpoint.Dir = cmp.Or(f.Dir, endpoint.Dir)
	for _, file := range f.EnvFiles {
		pairs, warnings, err := config.ReadEnvFile(file)
		if err != nil {
			return err
		}
		endpoint.Warnings = append(endpoint.Warnings, warnings...)
		endpoint.Env = append(endpoint.Env, pairs...)
	}
	endpoint.Env, endpoint.Unset = WithoutVariables(endpoint.Env, f.Unset...), append(endpoint.Unset, f.Unset...)
	for _, pair := range f.Env {
		key, _, hasValue := strings.Cut(pair, "=")
		if !hasValue {
			value, set := os.LookupEnv(key)
			if !set {
				return errors.New("-e takes KEY=VALUE, or the KEY of a variable that is set")
			}
			pair += "=" + value
		}
		if key == "" {
			return errors.New("-e takes KEY=VALUE, and the KEY is missing")
		}
		endpoint.Env = append(endpoint.Env, pair)
		endpoint.Unset = WithoutVariables(endpoint.Unset, key)
	}
	return nil
}

func (f Flags) applyToRemote(endpoint *config.Endpoint) error {
	if len(f.Env)+len(f.EnvFiles) > 0 || f.CleanEnv || f.Dir != "" {
		return errors.New("-e, --env-file, --clean-env and --cwd are for a command; give a URL its credentials with -H 'NAME: VALUE'")
	}
	if !config.IsURL(endpoint.URL) {
		return errors.New("the URL is not valid: write it as http://HOST/PATH or https://HOST/PATH")
	}
	if f.Transport != "" {
		if err := OneOf("for a URL, --transport", f.Transport, []string{"auto", "http", "sse"}); err != nil {
			return err
		}
		endpoint.Transport = config.Transport(f.Transport)
	}
	if err := f.applyCertificates(endpoint); err != nil {
		return err
	}
	given, err := parseHeaders(f.Headers)
	if err != nil {
		return err
	}
	replaced := slices.AppendSeq(slices.Clone(f.Unset), maps.Keys(given))
	endpoint.Headers = append(WithoutHeaders(endpoint.Headers, replaced...), f.Headers...)
	return nil
}

// WithoutVariables returns the KEY=VALUE pairs, and bare KEYs, that have none of the names.
func WithoutVariables(pairs []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return slices.Contains(names, key)
	})
}

// WithoutHeaders returns the "Name: value" lines, and bare names, that have none of the names, in any case.
func WithoutHeaders(lines []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		key, _, _ := strings.Cut(line, ":")
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(key)) })
	})
}

// applyCertificates leaves whole paths in an endpoint, which then holds as a recent target in any folder.
func (f Flags) applyCertificates(endpoint *config.Endpoint) (err error) {
	if f.Cert != "" {
		endpoint.Key = ""
	}
	for file, given := range map[*string]string{&endpoint.CA: f.CA, &endpoint.Cert: f.Cert, &endpoint.Key: f.Key} {
		if given != "" {
			if *file, err = filepath.Abs(given); err != nil {
				return err
			}
		}
	}
	err = transport.HTTP{CAFile: endpoint.CA, CertFile: endpoint.Cert, KeyFile: endpoint.Key}.CheckFiles()
	if hint := transport.Hint(err); hint != "" {
		return errors.New(err.Error() + ". " + hint)
	}
	return err
}

// parseHeaders reads "Name: value" lines. Its errors never quote one, since it may be a credential.
func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("header %d is not one line of the form 'NAME: VALUE'", i+1)
		}
		header.Add(name, value)
	}
	return header, nil
}
