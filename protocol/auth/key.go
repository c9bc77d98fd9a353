package auth

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Key is a client's private key, which signs its assertions (RFC 7523).
type Key struct {
	id      string
	method  jwt.SigningMethod
	private crypto.PrivateKey
}

// ParseKey reads an RSA, elliptic-curve or Ed25519 key in PEM. id, if not empty, is sent as its kid.
func ParseKey(pem []byte, id string) (*Key, error) {
	pem = bytes.ReplaceAll(bytes.ReplaceAll(pem, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	// openssl may write the curve's parameters, and users a certificate, ahead of the key.
	if at := bytes.Index(pem, []byte("PRIVATE KEY-----")); at >= 0 {
		pem = pem[max(bytes.LastIndex(pem[:at], []byte("-----BEGIN")), 0):]
	}
	if private, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return &Key{id, jwt.SigningMethodRS256, private}, nil
	}
	if private, err := jwt.ParseEdPrivateKeyFromPEM(pem); err == nil {
		return &Key{id, jwt.SigningMethodEdDSA, private}, nil
	}
	if private, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		for _, method := range []*jwt.SigningMethodECDSA{jwt.SigningMethodES256, jwt.SigningMethodES384, jwt.SigningMethodES512} {
			if method.CurveBits == private.Params().BitSize {
				return &Key{id, method, private}, nil
			}
		}
	}
	if bytes.Contains(pem, []byte("ENCRYPTED")) {
		return nil, errors.New("the key is encrypted: make a plain copy with openssl pkey")
	}
	return nil, errors.New("this is not an RSA, P-256, P-384, P-521 or Ed25519 private key in PEM")
}

// assert addresses the assertion to the issuer, not to its token endpoint, which another issuer could claim as its own.
func (k *Key) assert(clientID, issuer string) (string, error) {
	const lifetime = 5 * time.Minute
	now := time.Now()
	token := jwt.NewWithClaims(k.method, jwt.MapClaims{
		"iss": clientID, "sub": clientID, "aud": issuer, "jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(lifetime).Unix(),
	})
	if k.id != "" {
		token.Header["kid"] = k.id
	}
	return token.SignedString(k.private)
}
