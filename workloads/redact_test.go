package workloads

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestRedactURL(t *testing.T) {
	for address, want := range map[string]string{
		"amqp://host:5672/v":                             "amqp://host:5672/v",
		"postgres://app@db/x?sslmode=require":            "postgres://app@db/x?sslmode=require",
		"amqp://u:pw@host/v":                             "amqp://u:xxxxx@host/v",
		"amqp://u:p@s/s?w#r:d %,@host/v":                 "amqp://u:xxxxx@host/v",
		"kafka://u:pw@a:1,b:2,[::1]:3?sasl=plain":        "kafka://u:xxxxx@a:1,b:2,[::1]:3?sasl=plain",
		"nats://a:1,nats://u:pw@b,nats://token@c":        "nats://a:1,nats://u:xxxxx@b,nats://xxxxx@c",
		"postgres://db/x?Password=a#b&sslpassword=c&x=1": "postgres://db/x?Password=xxxxx&sslpassword=xxxxx&x=1",
		"https://h/?X-Amz-Security-Token=t&region=r":     "https://h/?X-Amz-Security-Token=xxxxx&region=r",
		"stomp://u:a?token=b@host":                       "stomp://u:xxxxx",
		"u:pw@host":                                      "u:xxxxx@host",
		"rabbitmq=amqp://u:pw@host":                      "rabbitmq=amqp://u:xxxxx@host",
		"host=db password='a b' user=u":                  "host=db password=xxxxx user=u",
	} {
		same(t, RedactURL(address), want)
	}
}

func TestHosts(t *testing.T) {
	for address, want := range map[string]string{
		"": "", "amqp://h": "h", "amqp://u:p@s/s?w@a:1,b:2/v?x=y": "a:1,b:2", "amqp://u:1/2@h?x=a/b": "h", "postgres://h?password=a@b": "h",
	} {
		same(t, Hosts(address), want)
	}
}

func TestEnvironmentIsDataAndStaysSecret(t *testing.T) {
	const marker = "marker/@ #\n- x: [${HOME}%41"
	t.Setenv("SECRET", marker)
	t.Setenv("WHOLE", "nats://u:marker@h")
	t.Setenv("RATE", "2k")
	s := mustOpen(t, `
targets:
  - rabbitmq=amqp://u:${SECRET}@host/v
  - {backend: nats, url: "${WHOLE}"}
  - label: swept
    sweep: {anything: ["${SECRET}", plain]}
workloads:
  - rate: ${RATE}
    headers: {a: "Bearer ${SECRET}", b: "$${SECRET}"}
  - sweep: {headers.a: ["${SECRET}"]}
`)
	parsed, err := url.Parse(s.Targets[0].URL)
	if err != nil {
		t.Fatal(err)
	}
	password, _ := parsed.User.Password()
	w := s.Workloads[0]
	same(t, []any{password, parsed.Host, w.MeanRate(), w.Headers},
		[]any{marker, "host", 2000.0, map[string]string{"a": "Bearer " + marker, "b": "${SECRET}"}})
	if shown := s.YAML() + s.Targets[2].Label + s.Workloads[1].Name + w.Settings()["headers.a"]; strings.Contains(shown, "marker") {
		t.Error(shown)
	}
	for secret, want := range map[string]bool{marker: true, percentEncode(marker): true, "marker": true, "2k": false} {
		same(t, slices.Contains(s.Secrets(), secret), want)
	}
}

func TestWrittenPasswordsReachNoOutput(t *testing.T) {
	s, err := openText(t, "targets: [{backend: kafka, url: 'kafka://u:marker%401@h?x=a', options: {sasl-password: marker2}}]")
	if err != nil || strings.Contains(s.YAML(), "marker") || !slices.Contains(s.Secrets(), "marker@1") || !slices.Contains(s.Secrets(), "marker2") {
		t.Error(err, s.YAML(), s.Secrets())
	}
	_, err = Open("amqp://u:marker@h")
	wantError(t, err, "amqp://u:xxxxx@h: ")
	t.Setenv("SECRET", "marker")
	for _, text := range []string{
		"targets: ['amqp://u:marker@h']", "targets:\n- amqp://u:marker@h: x", "targets: [{nodes: 'amqp://u:marker@h'}]",
		"targets: [{options: {password: !marker }}]", "defaults: {rate: '${SECRET}'}", "defaults: {arrival: '${SECRET}'}",
		"defaults: {faults: '${SECRET}'}",
	} {
		if _, err := openText(t, text); err == nil || strings.Contains(err.Error(), "marker") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
