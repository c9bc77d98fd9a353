package provider

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"mcploupe/protocol"
)

// Metadata returns the authorization server's document.
func (p *Provider) Metadata() protocol.JSON {
	return fmt.Appendf(nil, `{"issuer":%q,"authorization_endpoint":"%[2]s/authorize","token_endpoint":"%[2]s/token",
		"registration_endpoint":"%[2]s/register","revocation_endpoint":"%[2]s/revoke","code_challenge_methods_supported":["S256"],
		"authorization_response_iss_parameter_supported":true,"token_endpoint_auth_methods_supported":["client_secret_basic"]}`,
		p.Issuer, strings.TrimSuffix(p.Issuer, "/realms/a"))
}

func (p *Provider) describe(w http.ResponseWriter, _ *http.Request) {
	p.send(w, http.StatusOK, ServerMetadata, p.Metadata())
}

func (p *Provider) register(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	client := Client{Secret: p.mint("secret")}
	for _, uri := range protocol.JSON(body).Get("redirect_uris").Items() {
		client.RedirectURI = uri.Text()
	}
	id := fmt.Sprint("client-", p.serial)
	p.clients[id], p.events = client, append(p.events, "register")
	p.send(w, http.StatusCreated, Registration, fmt.Appendf(nil, `{"client_id":%q,"client_secret":%q}`, id, client.Secret))
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	client, known := p.clients[r.Form.Get("client_id")]
	back := r.Form.Get("redirect_uri")
	if !known || back != cmp.Or(client.RedirectURI, back) || !p.takesResource(r) || r.Form.Get("code_challenge_method") != "S256" {
		http.Error(w, "unknown client, or a bad request", http.StatusBadRequest)
		return
	}
	answer := url.Values{"code": {p.mint("code")}, "state": r.Form["state"], "iss": {p.Issuer}}
	p.codes[answer.Get("code")] = r.Form
	if code, description := p.refusal(r); code != "" {
		answer.Del("code")
		answer.Set("error", code)
		answer.Set("error_description", description)
	}
	if p.behaviour.Answer != nil {
		p.behaviour.Answer(answer)
	}
	http.Redirect(w, r, back+"?"+answer.Encode(), http.StatusFound)
}

func (p *Provider) takesResource(r *http.Request) bool {
	return p.behaviour.AnyResource || r.Form.Get("resource") == p.URL
}

func (p *Provider) refusal(r *http.Request) (code, description string) {
	if p.behaviour.Refuse == nil {
		return "", ""
	}
	return p.behaviour.Refuse(r.Form)
}

// authenticate returns the id of the client, or "" if it has not proved itself.
func (p *Provider) authenticate(r *http.Request) string {
	id, secret, _ := r.BasicAuth()
	id = cmp.Or(id, r.Form.Get("client_id"))
	secret, _ = url.QueryUnescape(secret)
	if p.behaviour.SecretInBody {
		id, secret = r.Form.Get("client_id"), r.Form.Get("client_secret")
	}
	if client, known := p.clients[id]; !known || secret != client.Secret || client.Verify != nil && !client.Verify(r.Form.Get("client_assertion")) {
		return ""
	}
	return id
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	refuse := func(code string) {
		p.events = append(p.events, code)
		Reply(w, http.StatusBadRequest, `{"error":%q,"error_description":%q}`, code, "not "+r.Form.Get("refresh_token")+r.Form.Get("code"))
	}
	id, kind := p.authenticate(r), r.Form.Get("grant_type")
	if id == "" {
		refuse("invalid_client")
		return
	}
	if code, description := p.refusal(r); code != "" {
		p.events = append(p.events, code)
		Reply(w, http.StatusBadRequest, `{"error":%q,"error_description":%q}`, code, description)
		return
	}
	var origin url.Values
	switch kind {
	case "authorization_code":
		sum := sha256.Sum256([]byte(r.Form.Get("code_verifier")))
		if asked := p.codes[r.Form.Get("code")]; asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(sum[:]) &&
			asked.Get("redirect_uri") == r.Form.Get("redirect_uri") {
			origin = asked
		}
		delete(p.codes, r.Form.Get("code"))
	case "refresh_token":
		origin = p.refresh[r.Form.Get("refresh_token")]
		delete(p.refresh, r.Form.Get("refresh_token"))
	case "client_credentials":
		origin = url.Values{"client_id": {id}, "scope": r.Form["scope"]}
	}
	if origin.Get("client_id") != id || !p.takesResource(r) {
		refuse("invalid_grant")
		return
	}
	access, refresh := p.mint("access"), ""
	p.access[access], p.events = origin, append(p.events, kind)
	if !p.behaviour.NoRefresh && kind != "client_credentials" {
		refresh = p.mint("refresh")
		p.refresh[refresh] = origin
	}
	p.send(w, http.StatusOK, Tokens, protocol.Object(
		protocol.M("access_token", protocol.String(access)), protocol.M("token_type", protocol.String("Bearer")),
		protocol.M("refresh_token", protocol.OptionalString(refresh)), protocol.M("expires_in", protocol.Int(cmp.Or(p.behaviour.Lifetime, 3600))),
	))
}

func (p *Provider) revoke(w http.ResponseWriter, r *http.Request) {
	if p.authenticate(r) == "" {
		Reply(w, http.StatusUnauthorized, `{"error":"invalid_client"}`)
		return
	}
	delete(p.access, r.Form.Get("token"))
	delete(p.refresh, r.Form.Get("token"))
	p.events = append(p.events, "revoke")
}

// Approve opens a sign-in URL, and returns the address that the browser is sent back to.
func Approve(address string) (string, error) {
	response, err := visit(address)
	if err == nil && response.status != http.StatusFound {
		err = errors.New("the page says " + http.StatusText(response.status))
	}
	return response.location, err
}

// Browse does what a browser on this machine would with a sign-in URL.
func Browse(address string) error {
	back, err := Approve(address)
	if err != nil {
		return err
	}
	response, err := visit(back)
	if err == nil && response.status != http.StatusOK {
		err = errors.New("the callback says " + http.StatusText(response.status))
	}
	return err
}

type page struct {
	status   int
	location string
}

func visit(address string) (page, error) {
	client := http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Get(address)
	if err != nil {
		return page{}, err
	}
	defer response.Body.Close()
	return page{response.StatusCode, response.Header.Get("Location")}, nil
}
