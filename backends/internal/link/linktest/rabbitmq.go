package linktest

import "mqbench/backends"

const rabbitMQSettings = `
definitions.import_backend = local_filesystem
definitions.local.path = {{.}}/definitions.json
ssl_options.cacertfile = {{.}}/ca.pem
ssl_options.certfile = {{.}}/broker.pem
ssl_options.keyfile = {{.}}/broker.pem
ssl_options.verify = verify_peer
ssl_options.fail_if_no_peer_cert = true
`

const rabbitMQDefinitions = `{
  "vhosts": [{"name": "/"}, {"name": "a/b"}],
  "users": [
    {"name": "mqbench", "password": "{{.Own}}", "tags": []},
    {"name": "app", "password": "{{.Odd}}", "tags": []},
    {"name": "borrower", "password": "{{.Odd}}", "tags": []}
  ],
  "permissions": [
    {"user": "mqbench", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"},
    {"user": "app", "vhost": "a/b", "configure": ".*", "write": ".*", "read": ".*"},
    {"user": "borrower", "vhost": "/", "configure": "^$", "write": "^amq.default$", "read": "^mqbench_test_"}
  ]
}`

// SecureRabbitMQ amends the recipe, which two backends share, for a TLS listener that wants client
// certificates. The user app owns the virtual host a/b, and borrower may create nothing.
func SecureRabbitMQ(site backends.Site, r *backends.Recipe) {
	r.Files["rabbitmq.conf"] += backends.Render(rabbitMQSettings, site.Config)
	r.Files["definitions.json"] = backends.Render(rabbitMQDefinitions, map[string]string{"Own": site.Password, "Odd": OddPassword})
}
