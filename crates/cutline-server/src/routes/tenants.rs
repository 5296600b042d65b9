//! `/v1/clients` and `/v1/usage`.

use std::sync::Arc;

use axum::extract::State;
use jiff::ToSpan;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::stored::Whose;
use crate::{
    api::{ClientList, Usage, UsageList},
    caller::Caller,
    extract::{Json, Query},
    meter,
    problem::{Problem, Result},
    service::Service,
};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new().routes(routes!(list_clients)).routes(routes!(list_usage))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Period {
    /// How many days, counting back from today: 30 by default.
    #[param(minimum = 1, maximum = 366)]
    days: Option<u32>,
}

impl Service {
    /// The usage of the last `days` days, newest first.
    pub(crate) async fn usage(
        &self,
        caller: &Caller,
        client: Option<&str>,
        days: u32,
    ) -> Result<Vec<Usage>> {
        let client = caller.scope(client)?;
        if !(1..=366).contains(&days) {
            return Err(Problem::invalid("days: it must be from 1 to 366"));
        }
        self.save_usage().await?;
        Ok(self
            .ledger
            .usage(client.as_deref(), meter::today() - i64::from(days - 1).days())
            .await?)
    }
}

/// List clients and their settings
#[utoipa::path(
    get, path = "/v1/clients", tag = "Clients",
    responses((status = 200, description = "The clients that the key may act as", body = ClientList), Problem),
)]
async fn list_clients(State(service): State<Service>, caller: Caller) -> Json<ClientList> {
    let clients = service.visible_clients(&caller).into_iter().map(Arc::unwrap_or_clone);
    Json(ClientList { clients: clients.collect() })
}

/// List usage by day and client
#[utoipa::path(
    get, path = "/v1/usage", tag = "Clients", params(Whose, Period),
    responses((status = 200, description = "The usage, newest first", body = UsageList), Problem),
)]
async fn list_usage(
    State(service): State<Service>,
    caller: Caller,
    Query(whose): Query<Whose>,
    Query(period): Query<Period>,
) -> Result<Json<UsageList>> {
    let client = whose.scope(&service, &caller)?;
    let usage = service.usage(&caller, client.as_deref(), period.days.unwrap_or(30)).await?;
    Ok(Json(UsageList { usage }))
}
