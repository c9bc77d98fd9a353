package transport

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// dialTimeout bounds the name lookup and connecting together, and again the TLS handshake.
const dialTimeout = 10 * time.Second

func (h HTTP) newTransport() (*http.Transport, error) {
	config, err := h.tlsConfig()
	if err != nil {
		return nil, err
	}
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    dialTimeout,
		DisableCompression:     true, // DecodeBody does that, and leaves the headers for the log.
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}, nil
}

// CheckFiles reports what is wrong with the certificate files, before any connection is made.
func (h HTTP) CheckFiles() error {
	if h.CAFile+h.CertFile+h.KeyFile == "" {
		return nil
	}
	_, err := h.tlsConfig()
	return err
}

func (h HTTP) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: h.Insecure}
	if h.CAFile != "" {
		authorities, err := readPEM("CA file", h.CAFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, &Failure{Reason: "the CA file " + h.CAFile + " holds no certificate that can be read", Hint: pemHint}
		}
	}
	if h.CertFile == "" && h.KeyFile != "" {
		return nil, &Failure{Reason: "a client key was given without its certificate", Hint: "Add --cert FILE."}
	}
	if h.CertFile != "" {
		pair, err := readKeyPair(h.CertFile, cmp.Or(h.KeyFile, h.CertFile))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// ExplainCertificate adds advice to the error of a certificate that was not accepted, and returns any other as it is.
func ExplainCertificate(err error) error {
	if hint := certificateHint(err); hint != "" {
		return &Failure{Reason: err.Error(), Hint: hint}
	}
	return err
}

func certificateHint(err error) string {
	const skip = " For a server in development, --insecure skips the check."
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "If the server uses a private authority or signs its own certificate, give that certificate with --ca FILE." + skip
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "Use a host name that the certificate lists." + skip
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "The server needs a valid certificate. Check this machine's clock too." + skip
	}
	return ""
}

const pemHint = "The file must be PEM, with a -----BEGIN line. openssl converts DER and PKCS #12 files."

func readKeyPair(certFile, keyFile string) (tls.Certificate, error) {
	certificate, err := readPEM("client certificate", certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readPEM("client key", keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	switch {
	case err == nil:
		return pair, nil
	case bytes.Contains(key, []byte("ENCRYPTED")):
		return pair, &Failure{Reason: "the client key " + keyFile + " is encrypted", Hint: "Make a plain copy with: openssl pkey -in FILE -out COPY"}
	}
	return pair, &Failure{
		Reason: fmt.Sprintf("cannot use the client certificate %s: %v", certFile, err),
		Hint:   "Give its key with --key, unless that is in the same file. " + pemHint,
	}
}

func readPEM(role, path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, &Failure{Reason: fmt.Sprintf("cannot read the %s %s: %v", role, path, rootCause(err))}
	}
	return data, nil
}
