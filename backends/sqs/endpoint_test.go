package sqs

import (
	"strings"
	"testing"

	"mqbench/backends"
)

// These tests only parse: nothing is connected.

func TestOnlySQSHostsAreAWS(t *testing.T) {
	for host, region := range map[string]string{
		"sqs.eu-west-1.amazonaws.com/":                  "eu-west-1",
		"SQS-FIPS.us-east-2.amazonaws.com:443":          "us-east-2",
		"sqs.cn-north-1.amazonaws.com.cn":               "cn-north-1",
		"sqs.ap-south-1.api.aws":                        "ap-south-1",
		"vpce-0a-b.sqs.us-west-2.vpce.amazonaws.com":    "us-west-2",
		"eu-west-2.queue.amazonaws.com":                 "eu-west-2",
		"queue.amazonaws.com":                           "us-east-1",
		"sqs.us-east-1.amazonaws.com.example.org":       "",
		"sqs.us-east-1.localhost.localstack.cloud:4566": "",
		"ec2-1-2-3-4.compute-1.amazonaws.com":           "",
	} {
		at, err := parseURL("https://" + host)
		must(t, err)
		target, caps, err := Backend.Resolve(backends.Target{URL: "https://" + host})
		must(t, err)
		isAWS := region != ""
		if at.aws != isAWS || isAWS && at.region != region || caps.Emulator == isAWS || (target.Durability == backends.Synced) != isAWS {
			t.Errorf("%s gave %+v at level %s, emulator %t", host, at, target.Durability, caps.Emulator)
		}
	}
}

func TestBadURLsAreRefusedWithoutTheirSecret(t *testing.T) {
	for _, raw := range []string{
		"http://sqs.us-east-1.amazonaws.com", "https://key:secret@sqs.us-east-1.amazonaws.com",
		"https://sqs.us-east-1.amazonaws.com/123456789012/orders", "http://key:secret%zz@host", "http://key:1/secret@host", "http://",
	} {
		if _, err := parseURL(raw); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", raw, err)
		}
	}
}
