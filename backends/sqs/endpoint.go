package sqs

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

const defaultRegion = "us-east-1"

var syntax = link.Syntax{Plain: "http", Secure: "https"}

// endpoint is where requests go.
type endpoint struct {
	url, region string
	aws         bool
	// key and secret sign requests to an emulator.
	key, secret string
	// tls is nil unless the URL has TLS parameters.
	tls *tls.Config
}

// awsHost matches SQS's regional, FIPS, dual-stack, VPC and legacy names, and captures the region.
var awsHost = regexp.MustCompile(`^(?:` +
	`(?:vpce-[a-z0-9-]+\.)?sqs(?:-fips)?\.([a-z0-9-]+)\.(?:vpce\.)?` +
	`(?:amazonaws\.(?:com|com\.cn|eu)|api\.aws|api\.amazonwebservices\.(?:com\.cn|eu))` +
	`|(?:([a-z0-9-]+)\.)?queue\.amazonaws\.com(?:\.cn)?)\.?$`)

func emulatorAt(address string) endpoint {
	return endpoint{url: address, region: defaultRegion, key: backends.User, secret: backends.User}
}

// parseURL never quotes the URL, which may hold a secret.
func parseURL(raw string) (endpoint, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" ||
		u.Fragment != "" || strings.Contains(u.Path+u.RawQuery, "@") {
		return endpoint{}, errors.New("sqs: want a URL like https://sqs.REGION.amazonaws.com, or http://host:port for an emulator")
	}
	var secured *tls.Config
	if u.RawQuery != "" {
		if secured, _, err = syntax.ParseQuery(u.RawQuery, u.Scheme == syntax.Secure); err != nil {
			return endpoint{}, fmt.Errorf("sqs: %w", err)
		}
	}
	user := u.User
	u.User, u.RawQuery = nil, ""
	match := awsHost.FindStringSubmatch(strings.ToLower(u.Hostname()))
	switch {
	case match == nil:
		at := emulatorAt(u.String())
		secret, _ := user.Password()
		at.key, at.secret, at.tls = cmp.Or(user.Username(), at.key), cmp.Or(secret, at.secret), secured
		return at, nil
	case u.Scheme != "https":
		return endpoint{}, errors.New("sqs: an AWS URL must start with https://")
	case user != nil:
		return endpoint{}, errors.New("sqs: AWS credentials come from the SDK's usual configuration, not from the URL")
	case strings.Trim(u.Path, "/") != "":
		return endpoint{}, errors.New("sqs: give the AWS URL without a queue's path: mqbench makes queues of its own")
	}
	return endpoint{url: "https://" + u.Host, region: cmp.Or(match[1], match[2], defaultRegion), aws: true, tls: secured}, nil
}
