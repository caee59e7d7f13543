<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
                           http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
  <broker xmlns="http://activemq.apache.org/schema/core" brokerName="mqbench" dataDirectory="{{html .Data}}"
          useJmx="false" advisorySupport="false">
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
            <deadLetterStrategy><sharedDeadLetterStrategy processExpired="false"/></deadLetterStrategy>
          </policyEntry>
          <policyEntry queue="*.ranked.>" prioritizedMessages="true">
            <deadLetterStrategy><sharedDeadLetterStrategy processExpired="false"/></deadLetterStrategy>
          </policyEntry>
        </policyEntries>
      </policyMap>
    </destinationPolicy>
    <persistenceAdapter>
      <!-- With concurrentStoreAndDispatchQueues, a quick consumer cancels the write that a receipt stands for. -->
      <kahaDB directory="{{html .Data}}/kahadb" journalDiskSyncStrategy="always" concurrentStoreAndDispatchQueues="false"/>
    </persistenceAdapter>
    <plugins>
      <simpleAuthenticationPlugin>
        <users><authenticationUser username="mqbench" password="{{.Password}}" groups="users"/></users>
      </simpleAuthenticationPlugin>
    </plugins>
    <systemUsage>
      <systemUsage>
        <memoryUsage><memoryUsage percentOfJvmHeap="70"/></memoryUsage>
      </systemUsage>
    </systemUsage>
    <transportConnectors>
      <transportConnector name="stomp"
          uri="stomp://{{.Listen}}:{{.Port "client"}}?wireFormat.maxFrameSize=104857600&amp;transport.tcpNoDelay=true&amp;transport.reuseAddress=true"/>
    </transportConnectors>
  </broker>
</beans>
