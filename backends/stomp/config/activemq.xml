<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
                           http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
  <broker xmlns="http://activemq.apache.org/schema/core" brokerName="mqbench" dataDirectory="{{html .Site.Data}}"
          useJmx="false" advisorySupport="false" schedulerSupport="true">
    <destinationInterceptors>
      <virtualDestinationInterceptor>
        <virtualDestinations>
          <!-- transactedSend stores all copies of a message with one sync. -->
          <virtualTopic name="*.to.>" prefix="*.*.*." transactedSend="true"/>
        </virtualDestinations>
      </virtualDestinationInterceptor>
    </destinationInterceptors>
    <destinationPolicy>
      <policyMap>
        <policyEntries>
          <policyEntry queue=">">
            <deadLetterStrategy>
              <individualDeadLetterStrategy queuePrefix="" queueSuffix=".dead" processExpired="false" processNonPersistent="true"/>
            </deadLetterStrategy>
          </policyEntry>
          <policyEntry queue="*.ranked.>" prioritizedMessages="true">
            <deadLetterStrategy>
              <individualDeadLetterStrategy queuePrefix="" queueSuffix=".dead" processExpired="false" processNonPersistent="true"/>
            </deadLetterStrategy>
          </policyEntry>
        </policyEntries>
      </policyMap>
    </destinationPolicy>
    <persistenceAdapter>
      <!-- With concurrentStoreAndDispatchQueues, a quick consumer cancels the write that a receipt stands for. -->
      <kahaDB directory="{{html .Site.Data}}/kahadb" journalDiskSyncStrategy="always" concurrentStoreAndDispatchQueues="false"
              journalMaxFileLength="{{.JournalMiB}}mb"/>
    </persistenceAdapter>
    <plugins>
      <!-- Without it, a NACK dead-letters at once. It takes no delay shorter than a second. -->
      <redeliveryPlugin>
        <redeliveryPolicyMap>
          <redeliveryPolicyMap>
            <defaultEntry>
              <redeliveryPolicy maximumRedeliveries="-1" initialRedeliveryDelay="1001" redeliveryDelay="1001"/>
            </defaultEntry>
            <redeliveryPolicyEntries>
              {{- range .Deliveries}}
              <redeliveryPolicy queue="*.*.retries{{.}}" maximumRedeliveries="{{.}}" initialRedeliveryDelay="1001" redeliveryDelay="1001"/>
              {{- end}}
            </redeliveryPolicyEntries>
          </redeliveryPolicyMap>
        </redeliveryPolicyMap>
      </redeliveryPlugin>
      <simpleAuthenticationPlugin>
        <users><authenticationUser username="{{.User}}" password="{{.Site.Password}}" groups="users"/></users>
      </simpleAuthenticationPlugin>
    </plugins>
    <systemUsage>
      <systemUsage>
        <memoryUsage><memoryUsage percentOfJvmHeap="70"/></memoryUsage>
      </systemUsage>
    </systemUsage>
    <transportConnectors>
      <transportConnector name="stomp"
          uri="stomp://{{.Site.Listen}}:{{.Site.Port "client"}}?wireFormat.maxFrameSize=104857600&amp;transport.tcpNoDelay=true&amp;transport.reuseAddress=true"/>
      <transportConnector name="openwire" uri="tcp://{{.Site.Listen}}:{{.Site.Port "openwire"}}?transport.reuseAddress=true"/>
    </transportConnectors>
  </broker>
</beans>
