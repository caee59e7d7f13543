package sqs

import (
	_ "embed"

	"mqbench/backends"
)

//go:embed elasticmq.conf
var configTemplate string

// logConfig keeps the log on the console, and short of a line for each request.
const logConfig = `<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d %level %msg%n</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="console"/></root>
</configuration>
`

func program(backends.Target) backends.Program {
	return backends.Program{
		JIT:     true,
		Install: backends.Install{Name: "elasticmq", Proof: "lib/elasticmq-server*.jar", Tools: []string{"java"}},
		Image:   backends.Image{Name: "softwaremill/elasticmq", Tag: "1.7.1", Home: "/opt/elasticmq"},
		Recipe: func(site backends.Site) backends.Recipe {
			return backends.Recipe{
				Files: map[string]string{"elasticmq.conf": backends.Render(configTemplate, site), "logback.xml": logConfig},
				Command: site.Java(
					// The image has one jar in its home; a local install has many in lib.
					"-cp", site.Home+"/*:"+site.Home+"/lib/*",
					"-Dconfig.file="+site.Config+"/elasticmq.conf", "-Dlogback.configurationFile="+site.Config+"/logback.xml",
					"org.elasticmq.server.Main"),
			}
		},
	}
}
